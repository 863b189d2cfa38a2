# Installs the program, and the three libraries for find_package(lb-operator).

# The program takes along every shared library that it needs, except for the C library's own.
set(private_libraries ${CMAKE_INSTALL_LIBDIR}/lb-operator)
install(TARGETS lb-operator RUNTIME_DEPENDENCY_SET shared_libraries RUNTIME COMPONENT program)
install(RUNTIME_DEPENDENCY_SET shared_libraries DESTINATION ${private_libraries} COMPONENT program
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv|util)\\.so")
# INSTALL_RPATH would leave in place the path that conda's compiler adds, which leads into the checkout.
file(RELATIVE_PATH from_program /${CMAKE_INSTALL_BINDIR} /${private_libraries})
install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}/lb-operator\"
                   NEW_RPATH [[$ORIGIN/${from_program}]])" COMPONENT program)
set_target_properties(lb-operator PROPERTIES INSTALL_RPATH "$ORIGIN/${from_program}")
# kubectl finds a plugin by its name, which makes `kubectl lb status` work.
install(CODE "file(CREATE_LINK lb-operator
                   \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${CMAKE_INSTALL_BINDIR}/kubectl-lb\" SYMBOLIC)"
        COMPONENT program)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lb-operator)
install(FILES cmake/lb-operator-config.cmake DESTINATION ${package_folder} COMPONENT libraries)

install(TARGETS workqueue informer informer_http informer_kube EXPORT libraries COMPONENT libraries)
install(DIRECTORY workqueue informer DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} COMPONENT libraries
        FILES_MATCHING PATTERN *.hpp)
install(EXPORT libraries NAMESPACE lb-operator:: FILE lb-operator-targets.cmake DESTINATION ${package_folder}
        COMPONENT libraries)

set_target_properties(lbo_runtime PROPERTIES EXPORT_NAME runtime)
install(TARGETS lbo_runtime EXPORT runtime COMPONENT libraries)
install(DIRECTORY operator/runtime DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/operator COMPONENT libraries
        FILES_MATCHING PATTERN *.hpp)
install(EXPORT runtime NAMESPACE lb-operator:: FILE lb-operator-runtime.cmake DESTINATION ${package_folder}
        COMPONENT libraries)
