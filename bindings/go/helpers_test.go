package kernlet_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"kernlet"
	"kernlet/internal/testenv"
)

var (
	ok         = testenv.OK
	eachDevice = testenv.EachDevice
	classic    = kernlet.Window{X0: -2, X1: 0.47, Y0: -1.12, Y1: 1.12}
)

func must[T any](value T, err error) T { return testenv.Must(value, err) }

func check(err error) { must(0, err) }

// failure drops the value from a call's results.
func failure[T any](_ T, err error) error { return err }

func cpu() kernlet.Device { return must(kernlet.FindDevice("cpu")) }

func equal[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got[:min(len(got), 32)], want[:min(len(want), 32)])
	}
}

// fails checks that err is an *Error of the given status, whose text has each of the words.
func fails(t *testing.T, err error, status kernlet.Status, words ...string) {
	t.Helper()
	var detail *kernlet.Error
	if !errors.Is(err, status) || !errors.As(err, &detail) {
		t.Fatalf("got %v, want %v", err, status)
	}
	contains(t, err.Error(), words...)
}

func contains(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("%q lacks %q", text, word)
		}
	}
}

func set(t *testing.T, name, value string) {
	t.Helper()
	previous := must(kernlet.Setting(name))
	ok(t, kernlet.Set(name, value))
	t.Cleanup(func() { ok(t, kernlet.Set(name, previous)) })
}

func count(n int) []float32 {
	data := make([]float32, n)
	for i := range data {
		data[i] = float32(i)
	}
	return data
}

// smallIntegers gives data whose dot products a plain loop gets exactly right in float64.
func smallIntegers(random *rand.Rand, n int) []float32 {
	data := make([]float32, n)
	for i := range data {
		data[i] = float32(random.IntN(201) - 100)
	}
	return data
}

func plainDot(x, y []float32) float32 {
	sum := 0.0
	for i := range x {
		sum += float64(x[i]) * float64(y[i])
	}
	return float32(sum)
}

// eventually collects garbage until a condition holds.
func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
		runtime.GC()
	}
}

// processStatus gives a number from /proc/self/status, and 0 where there is no such file.
func processStatus(name string) (value int64) {
	status, _ := os.ReadFile("/proc/self/status")
	if _, rest, found := strings.Cut(string(status), "\n"+name+":"); found {
		must(fmt.Sscan(rest, &value))
	}
	return value
}

// childFor returns the command that runs the test again, with more environment variables. In that child it returns nil.
func childFor(t *testing.T, environment ...string) *exec.Cmd {
	if os.Getenv("KERNLET_TEST_CHILD") == t.Name() {
		return nil
	}
	child := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=^"+t.Name()+"$", "-test.v", "-test.timeout=2m")
	child.Env = slices.Concat(os.Environ(), environment, []string{"KERNLET_TEST_CHILD=" + t.Name()})
	return child
}

// inOwnProcess is for a test that needs a fresh process or spoils the one it is in. In the parent it runs the test
// again in a child, with more environment variables, and returns false. In the child it returns true.
func inOwnProcess(t *testing.T, environment ...string) bool {
	t.Helper()
	child := childFor(t, environment...)
	if child == nil {
		return true
	}
	output, err := child.CombinedOutput()
	switch {
	case err == nil && strings.Contains(string(output), "--- SKIP"):
		t.Skipf("in the child:\n%s", output)
	case err != nil || !strings.Contains(string(output), "--- PASS"):
		t.Fatalf("in the child: %v\n%s", err, output)
	}
	return false
}
