wfcore_python_test("cli/help, and completion in bash, zsh and fish" cli_test.py)
