# For the MD5 that DWARF 5 keeps of a source file.
LIBRARIES += libmd
