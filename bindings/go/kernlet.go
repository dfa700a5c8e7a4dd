// Package kernlet runs hand-written CUDA kernels from Go, without cgo. Where there is no GPU they run on the CPU's
// vector units and give the same bits.
//
// [Add], [Dot], [MatMul], [Sort], [Search] and most other ops work on slices and need no set-up. To keep data on a
// device, put it in a [Buffer] and call the same ops on a [Runner]: [Auto], or a [Queue]. A [View] gives a slice or a
// buffer a shape and strides. [Runner.Map] runs your own formulas, and [Compile] your own kernels, on a GPU or the CPU.
// Those also take your own types, in a [StructBuffer] or through [Structs].
//
// Elementwise functions such as [Multiply], [Exp] and [Less] take slices of one length, and out may be an input. Each is also
// a method of [Runner], whose inputs broadcast to the shape of out, and which checks the element types at run time. [Sum], [Max]
// and the like reduce a slice, [Reduce] any array, and [Runner.Reduce] some of its axes.
//
// An [Index] finds exact nearest neighbours among vectors that have ids, and can be changed, filtered and saved.
// [PartialSum] and [MergeResults] keep the bits of a sum or a search that is split among machines.
//
// The work is done by a shared library, which is loaded at first use: see [Load] and [LoadBytes].
//
// Everything here is safe for concurrent use. Objects may be closed in any order, even while work that uses them is
// queued. The garbage collector closes those that are forgotten, except a [Lease], and runs sooner as their memory grows.
// [errors.As] finds an [*Error] in every error from Kernlet.
//
// [Runner.WithContext] and the functions whose names end in Context can be cancelled.
package kernlet

import "kernlet/internal/abi"

// Load loads the shared library from a file or a folder. Calling it is optional, as the first use does Load("").
//
// An empty path means the environment variable KERNLET_LIBRARY. If that is empty too, Load tries the executable's
// folder, the lib folder beside that one, and the system's search path: on Windows that is PATH, and never the working
// folder. The error lists each file that was tried, and what was wrong with it. A process uses one library: asking for a
// second is an error.
func Load(path string) error { return check(abi.Load(path)) }

// LoadBytes loads the shared library from the contents of its file, so that a program can embed it and ship as one file.
// Call it before any other use of the package. A second call with the same bytes does nothing.
//
// On Linux nothing is written to disk. Windows loads only files, so there the library is kept under
// %LocalAppData%\kernlet-embedded, and compared with the bytes before each load.
func LoadBytes(library []byte) error { return check(abi.LoadImage(library)) }

// Version returns the loaded library's release, such as "0.2.0".
func Version() (string, error) {
	err := Load("")
	return abi.Version(), err
}

// ABIVersion returns the version of the loaded library's C interface.
func ABIVersion() (major, minor int, err error) {
	var cMajor, cMinor int32
	abi.AbiVersion(&cMajor, &cMinor)
	return int(cMajor), int(cMinor), Load("")
}

// Set changes a setting for the whole process. An empty value restores the default. A setting starts from the
// environment variable KERNLET_<NAME>. The names are device, threads, simd, log, profile, pool_limit, memory_limit,
// nvrtc, nvcc, cxx, cache_dir, cache_limit and gpu_paths.
func Set(name, value string) error {
	f := newFrame("setting_set")
	cName, cValue := f.text("name", name), f.text("value", value)
	return f.run(func() *abi.Failure { return abi.SettingSet(cName, cValue) })
}

// Setting returns the value of a setting. See [Set].
func Setting(name string) (string, error) {
	f := newFrame("setting_get")
	cName := f.text("name", name)
	var value []byte
	err := f.run(func() *abi.Failure {
		return readBytes(&value, func(data *byte, capacity int64, length *int64) *abi.Failure {
			return abi.SettingGet(cName, data, capacity, length)
		})
	})
	return string(value), err
}
