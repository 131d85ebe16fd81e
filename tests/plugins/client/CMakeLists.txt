wfcore_python_test("client/a command-line client is a provider, and its faults are named"
  client_test.py)
wfcore_python_test("client/gVisor, systemd-nspawn and SSH pass for real" real_test.py)
set_tests_properties("client/gVisor, systemd-nspawn and SSH pass for real" PROPERTIES TIMEOUT 1800)
