# What an installation holds, beside the SDK. Not GNUInstallDirs: wfcore looks for lib/wfcore and
# share/wfcore beside its own bin/.

install(TARGETS wfcore RUNTIME DESTINATION bin)
# The whole folder, so that a new plugin, program or data file needs no install rule of its own.
install(DIRECTORY "${WFCORE_LIB_DIR}" DESTINATION lib USE_SOURCE_PERMISSIONS)

install(DIRECTORY matrices schemas DESTINATION share/wfcore PATTERN __pycache__ EXCLUDE)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/wfcore)
install(DIRECTORY docs DESTINATION share/doc/wfcore)

set(completion framework/cli/completion/wfcore)
install(FILES ${completion}.bash DESTINATION share/bash-completion/completions RENAME wfcore)
install(FILES ${completion}.zsh DESTINATION share/zsh/site-functions RENAME _wfcore)
install(FILES ${completion}.fish DESTINATION share/fish/vendor_completions.d)
