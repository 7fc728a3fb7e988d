package traces

import (
	"errors"
	"net/netip"
	"regexp"
	"strings"
)

// patternValue is a regular expression with a group.
type patternValue struct{ pattern **regexp.Regexp }

func (patternValue) Type() string { return "string" }

func (v patternValue) String() string {
	if *v.pattern == nil {
		return ""
	}
	return (*v.pattern).String()
}

func (v patternValue) Set(text string) (err error) {
	if *v.pattern, err = regexp.Compile(text); err == nil && (*v.pattern).NumSubexp() == 0 {
		err = errors.New("put the part that is the site in parentheses")
	}
	return err
}

// clientsValue is addresses and ranges, with commas between them. It adds up over several flags.
type clientsValue []netip.Prefix

func (*clientsValue) Type() string { return "strings" }

func (v *clientsValue) String() string {
	texts := make([]string, len(*v))
	for i, p := range *v {
		if texts[i] = p.String(); p.IsSingleIP() {
			texts[i] = p.Addr().String()
		}
	}
	return strings.Join(texts, ",")
}

func (v *clientsValue) Set(list string) error {
	for text := range strings.SplitSeq(list, ",") {
		p, err := netip.ParsePrefix(strings.TrimSpace(text))
		if a, notAddress := netip.ParseAddr(strings.TrimSpace(text)); notAddress == nil {
			p, err = a.Unmap().Prefix(a.Unmap().BitLen())
		}
		if err != nil {
			return errors.New("give addresses or ranges, such as 192.0.2.7,198.51.100.0/24")
		}
		*v = append(*v, p)
	}
	return nil
}
