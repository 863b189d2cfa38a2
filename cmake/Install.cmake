# Installs the program, and the two libraries for find_package(lb-operator).

install(TARGETS lb-operator COMPONENT program)
install(TARGETS workqueue informer informer_http informer_kube EXPORT libraries COMPONENT libraries)
install(DIRECTORY workqueue informer DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} COMPONENT libraries
        FILES_MATCHING PATTERN *.hpp)
install(EXPORT libraries NAMESPACE lb-operator:: FILE lb-operator-targets.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/lb-operator COMPONENT libraries)
install(FILES cmake/lb-operator-config.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/lb-operator
        COMPONENT libraries)
