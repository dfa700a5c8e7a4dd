# usage: cmake -DFROM=nvcc.ptx -DTO=compact.ptx -P CompactPtx.cmake
# The library holds PTX as text, so this drops what only a reader needs. The markers of cuda/kernel/terms.cuh stay.

file(READ ${FROM} ptx)
string(REPLACE "// kl_splice" "#kl_splice" ptx "${ptx}")
string(REGEX REPLACE "//[^\n]*" "" ptx "${ptx}")
string(REPLACE "#kl_splice" "// kl_splice" ptx "${ptx}")
string(REGEX REPLACE "[ \t]*\n[ \t\n]*" "\n" ptx "${ptx}")
string(REGEX REPLACE "[ \t]+" " " ptx "${ptx}")
string(REPLACE ", " "," ptx "${ptx}")
string(REPLACE "$L__BB" "$L" ptx "${ptx}")
file(WRITE ${TO} "${ptx}")
