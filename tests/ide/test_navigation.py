import pytest

from mlir_lens.ide.navigation import definitions, highlights, references
from support.cursor import check_marked, open_at

OCCURRENCES = {
    "value": """
        func.func @f(«%a»: i32) -> i32 {
          %b = arith.addi «%a», «%$0a» : i32 // %a
          "t.op"(«%a») {s = "%a é"} : (i32) -> ()
          return %b : i32
        }
        func.func @g(%a: i32) -> i32 { return %a : i32 }
    """,
    "one member of a group": """
        «%r»:2 = "t.two"() : () -> (i32, i32)
        "t.use"(%r#0, «%r#$01», %r) : (i32, i32, i32) -> ()
    """,
    "a whole group": """
        «%r$0»:2 = "t.two"() : () -> (i32, i32)
        "t.use"(«%r#0», «%r#1», «%r») : (i32, i32, i32) -> ()
    """,
    "sibling regions": """
        func.func @f(%c: i1) {
          scf.if %c {
            «$0%x» = arith.constant 1 : i32
            t.use «%x»
          } else {
            %x = arith.constant 2 : i32
            t.use %x
          }
          return
        }
    """,
    "repeated in an affine map": """
        func.func @f(%m: memref<?x?xf32>, «%i»: index) {
          %v = affine.load %m[«%i», «%i$0» + 1] : memref<?x?xf32>
          return
        }
    """,
    "argument of two regions of an unknown op": """
        func.func @f(%a: tensor<i32>) {
          %0 = stablehlo.while(«%it» = %a) : tensor<i32>
           cond {
            stablehlo.return «%it» : tensor<i32>
          } do {
            stablehlo.return «%i$0t» : tensor<i32>
          }
          return
        }
    """,
    "in broken code": """
        func.func @f(«%a»: i32) {
        \t%b = arith.addi «%a$0»,
        \t%c = arith.muli «%a», %nothing : i32
    """,
    "block": """
        func.func @f(%c: i1) {
          cf.cond_br %c, «^ne$0xt», «^next»
        «^next»:
          t.jump «^next»
        }
        func.func @g() {
          cf.br ^next
        ^next:
          return
        }
    """,
    "symbol": """
        func.func private «@f»()
        func.func @ff() attributes {t.refs = [«@f», {a = «@"f"»}], t.text = "@f"} {
          call «@$0f»() : () -> ()
          t.launch «@f»
          t.mention «@f»
          return
        }
        module { func.func private @f() }
        // -----
        func.func private @f()
    """,
    "inner part of a path": """
        module @m { func.func private «@$0f»() }
        func.func private @f()
        "t.use"() {a = @m::«@f», b = @f} : () -> ()
    """,
    "outer part of a path": """
        module «@m» { func.func private @m() }
        "t.use"() {a = «@m$0»::@m} : () -> ()
    """,
    "generic form": """
        "func.func"() <{function_type = () -> (), sym_name = «"$0f"»}> ({
          "func.call"() <{callee = «@f»}> : () -> ()
          "func.return"() : () -> ()
        }) : () -> ()
    """,
    "symbol in an alias": """
        #a = #t.ref<«@f»>
        module { func.func private «@$0f»() }
    """,
    "mentioned by an unknown op before its definition": """
        t.mention «@f»
        func.func private «@$0f»()
    """,
    "alias": """
        «#map» = affine_map<(d0) -> (d0)>
        #map1 = [«#map», #t.wrap<«#map»>, #map<1>]
        !map = i32
        t.use «#m$0ap», "#map"
    """,
    "beside weights": f"""
        «!t» = tensor<3000xi8>
        %w = t.weights dense<"0x{"AB" * 3000}"> : «!t$0», dense<[{"1, " * 2999}1]> : «!t»
    """,
    "undefined": "t.use %$0a, %a",
    "in a comment": "%a = t.make // %$0a",
}


@pytest.mark.parametrize("case", OCCURRENCES)
def test_references(case):
    check_marked(OCCURRENCES[case], lambda document, position: references(document, position, True))


def test_references_without_the_definition():
    check_marked(
        "%$0a = t.make\nt.use «%a»", lambda document, position: references(document, position, False)
    )


@pytest.mark.parametrize(
    "fixture",
    [
        "%a, «%b» = t.make\nt.use %b$0",
        "func.func @f() {\n  cf.br ^$0b\n«^b»:\n  return\n}",
        'func.func private «@"é f"»()\nt.call @"é$0 f"()',
        "t.use !$0t\n«!t» = i32",
        'hw.module «@top»(in %a: i1) {\n  hw.output\n}\nhw.instance "i" @t$0op(a: %x: i1)',
    ],
)
def test_definition(fixture):
    check_marked(fixture, lambda document, position: [definitions(document, position).own])


@pytest.mark.parametrize(
    ("fixture", "expected"),
    [
        ('t.op l$0oc("model.py":3:5)', [("model.py", (2, 4), (2, 4))]),
        ('t.op loc("name"("mod$0el.py":3:5 to :9))', [("model.py", (2, 4), (2, 8))]),
        ('t.op loc$0("ir/near.py":3:5 to 4:1)', [("ir/near.py", (2, 4), (3, 0))]),
        ('t.op loc$0("../model.py":0:0)', [("model.py", (0, 0), (0, 0))]),
        ('t.op loc$0("ROOT/model.py":7)', [("model.py", (6, 0), (6, 0))]),
        ('t.op loc$0("missing.py":1:1)', []),
        (
            't.op loc(#$0b)\n#a = loc("near.py":1:2)\n#b = loc(callsite(#a at fused["model.py":2:1, #b]))',
            [("ir/near.py", (0, 1), (0, 1)), ("model.py", (1, 0), (1, 0))],
        ),
    ],
)
def test_location(tmp_path, fixture, expected):
    (tmp_path / "ir").mkdir()
    for name in ("model.py", "ir/near.py"):
        (tmp_path / name).touch()
    document, position = open_at(fixture.replace("ROOT", str(tmp_path)), path=tmp_path / "ir/a.mlir")
    found = definitions(document, position).files
    assert [(str(path.relative_to(tmp_path)), *span) for path, span in found] == expected


def test_location_in_an_untitled_buffer_starts_at_a_workspace_folder(tmp_path):
    (tmp_path / "model.py").touch()
    document, position = open_at('t.op loc$0("model.py":1:1)')
    assert definitions(document, position).files == []
    assert [place.path for place in definitions(document, position, [tmp_path]).files] == [
        tmp_path / "model.py"
    ]


@pytest.mark.parametrize(
    ("shared", "expected"),
    [
        (True, [("%t", "text"), ("%u", "text"), ("%t", "write"), ("%u", "read")]),
        (False, [("%t", "write"), ("%t", "read")]),
    ],
)
def test_highlights(shared, expected):
    document, position = open_at(
        """
        func.func @f(%$0t: tensor<4xf32>, %x: f32, %i: index) -> f32 {
          %u = tensor.insert %x into %t[%i] : tensor<4xf32>
          %y = tensor.extract %u[%i] : tensor<4xf32>
          return %y : f32
        }
        """,
        highlight_shared_buffer=shared,
    )
    assert [(document.buffer.slice(span), kind) for span, kind in highlights(document, position)] == expected
