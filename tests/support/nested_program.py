"""A tidy program with something of each kind that folds or is indented."""

PROGRAM = """
    // One
    // two
    #a = 1
    #b = 2
    func.func @f(%c: i1) {
      scf.if %c {
        // Inside
        t.op [
          1
        ]
      } else {
        t.op
      }
      cf.br ^next
    ^next:
      return
    }
    // -----
    t.op

"""
