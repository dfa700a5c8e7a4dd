package apicheck

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"kernlet/internal/testenv"
)

// The manual quotes only code that other tests run.
func TestTheManualQuotesTheExamples(t *testing.T) {
	read := func(path string) string { return string(testenv.Must(os.ReadFile("../../" + path))) }
	squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	examples := squeeze(read("example_test.go") + read("example_kernels_test.go") + read("cluster_test.go") +
		read("examples/ownkernel/main.go") + read("examples/onefile/main.go"))
	pages := read("../../docs/go.md") + read("../../docs/cluster.md")
	blocks := regexp.MustCompile("(?s)```go\r?\n(.*?)```").FindAllStringSubmatch(pages, -1)
	if len(blocks) == 0 {
		t.Fatal("found no code in the manual")
	}
	for _, block := range blocks {
		if !strings.Contains(examples, squeeze(block[1])) {
			t.Errorf("no example has this code:\n%s", block[1])
		}
	}
}
