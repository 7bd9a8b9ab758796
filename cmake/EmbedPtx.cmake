# Clang's own code suits every GPU from Volta on, and the newer instructions are inline PTX that it passes through. Only
# the header must be told of them, which lets a clang that predates an architecture build for it.
file(READ ${STEM}.s text)
string(REGEX REPLACE "\n\\.version [^\n]*\n\\.target [^\n]*" "\n.version ${PTX_VERSION}\n.target ${PTX_TARGET}" text "${text}")
string(REGEX REPLACE "[ \t]*//[^\n]*" "" text "${text}")
string(REGEX REPLACE "\n+" "\n" text "${text}")
file(WRITE ${STEM}.ptx "${text}")
file(WRITE ${STEM}.ptx.inc "R\"ptx(${text})ptx\"\n")
