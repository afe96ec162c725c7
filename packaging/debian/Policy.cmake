# CPack runs this on the trees that it is about to pack. Debian wants a copyright file in each package,
# compressed manual pages, and no RUNPATH to a folder that the loader searches anyway.

foreach(component runtime development tools)
    string(TOUPPER ${component} key)
    set(share ${CPACK_TEMPORARY_DIRECTORY}/${component}/usr/share)

    file(READ ${CMAKE_CURRENT_LIST_DIR}/../../LICENSE licences)
    if(component STREQUAL tools)
        # These libraries are compiled in. Those of the report's page have their licences at its foot.
        foreach(library libcli11-dev libiberty-dev libprotozero-dev nlohmann-json3-dev robin-map-dev)
            file(READ /usr/share/doc/${library}/copyright licence)
            string(APPEND licences "\n\nThe tools contain code of ${library}:\n\n${licence}")
        endforeach()
    endif()
    file(WRITE ${share}/doc/${CPACK_DEBIAN_${key}_PACKAGE_NAME}/copyright "${licences}")

    file(GLOB pages ${share}/man/*/*)
    foreach(page IN LISTS pages)
        if(IS_SYMLINK ${page})
            file(READ_SYMLINK ${page} target)
            file(REMOVE ${page})
            file(CREATE_LINK ${target}.gz ${page}.gz SYMBOLIC)
        else()
            execute_process(COMMAND gzip -9n ${page} COMMAND_ERROR_IS_FATAL ANY)
        endif()
    endforeach()

    file(GLOB descriptions ${share}/../lib/pkgconfig/*.pc)
    foreach(description IN LISTS descriptions)
        file(READ ${description} text)
        string(REGEX REPLACE " -Wl,-rpath,[^ \n]*" "" text "${text}")
        file(WRITE ${description} "${text}")
    endforeach()

    # Whatever the builder's umask.
    execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY}/${component} COMMAND_ERROR_IS_FATAL ANY)
endforeach()
