from support.stdio_client import StdioClient

INVALID = "func.func @f(%x: f32) -> i32 {\n  return %x : i32\n}\n"


def test_a_project_file_is_followed_with_no_help_from_the_client(tmp_path):
    def await_codes(*codes):
        client.notification(
            "textDocument/publishDiagnostics",
            lambda params: tuple(found["code"] for found in params["diagnostics"]) == codes,
        )

    with StdioClient(timeout=60) as client:
        client.initialize()
        client.open(INVALID, (tmp_path / "deep/a.mlir").as_uri())
        await_codes("type-mismatch")
        text = '[diagnostics]\ndisabled = ["type-mismatch"]\n[dialects]\ntables = ["any-name.json"]\n'
        (tmp_path / "mlir-lens.toml").write_text(text)
        await_codes("project-file")
        (tmp_path / "any-name.json").write_text('{"format": 1, "constraints": [], "ops": {}}')
        await_codes()
