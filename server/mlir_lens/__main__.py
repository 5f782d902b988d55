from mlir_lens.cli.main import main

main()
