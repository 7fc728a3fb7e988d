package traces

import (
	"slices"
	"testing"
)

func TestCommandIsSplitWithoutAShell(t *testing.T) {
	got := commandWords(`C:\py\python.exe  'my attack.py' --name="a b" "" $HOME;x *`)
	if want := []string{`C:\py\python.exe`, "my attack.py", "--name=a b", "", "$HOME;x", "*"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
