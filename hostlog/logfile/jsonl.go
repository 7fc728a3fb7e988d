package logfile

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
)

// maxDepth is how deep in nested objects a key is looked for.
const maxDepth = 8

// openJSONLines takes the keys from the file's first objects, since any one object may lack some.
func openJSONLines(h *head, options *Options) (layout, error) {
	if start := strings.TrimSpace(h.text); strings.HasPrefix(start, "[") && strings.HasPrefix(strings.TrimSpace(start[1:]), "{") ||
		h.lines[0] == "{" {
		return layout{score: headerScore}, errors.New("this is one JSON document, not an object on each line; " +
			"convert it with jq -c '.[]', or with jq -c if it is no array")
	}
	var names, paths []string
	objects := firstObjects(h)
	for _, object := range objects {
		names, paths = collectKeys(gjson.Parse(object), "", "", 1, names, paths)
	}
	at, err := schema.Match(names, options.Columns, !options.UserPerFile)
	if err != nil && h.inJSON { // the format is that of the messages inside
		return layout{}, err
	} else if err != nil {
		return layout{score: len(objects) * requestScore}, err
	}
	p := &jsonParser{anonymous: at[schema.User] < 0}
	for role, i := range at {
		if i < 0 {
			continue
		}
		if key := (jsonKey{names[i], schema.Role(role)}); paths[i] == gjson.Escape(key.name) {
			p.keys = append(p.keys, key)
		} else {
			p.nested = append(p.nested, jsonKey{paths[i], key.role})
		}
	}
	return layout{parser: p, names: names, at: at}, nil
}

func firstObjects(h *head) []string {
	var objects []string
	for _, line := range h.lines {
		if strings.HasPrefix(line, "{") {
			objects = append(objects, withoutNaN(line))
		}
	}
	return objects
}

// collectKeys appends the dotted name and the gjson path of each new key that holds a plain value.
func collectKeys(object gjson.Result, name, path string, depth int, names, paths []string) ([]string, []string) {
	object.ForEach(func(key, value gjson.Result) bool {
		switch name := name + key.Str; {
		case value.IsObject() && depth < maxDepth:
			names, paths = collectKeys(value, name+".", path+gjson.Escape(key.Str)+".", depth+1, names, paths)
		case value.Type != gjson.JSON && !slices.Contains(names, name):
			names, paths = append(names, name), append(paths, path+gjson.Escape(key.Str))
		}
		return len(names) < 1000
	})
	return names, paths
}

// A jsonParser reads one object from each line.
type jsonParser struct {
	keys      []jsonKey // at the top level
	nested    []jsonKey // named by gjson paths
	anonymous bool
}

type jsonKey struct {
	name string
	role schema.Role
}

func (p *jsonParser) parse(line string, e *entry) verdict {
	if line = strings.TrimSuffix(line, ","); !strings.HasPrefix(line, "{") || !strings.HasSuffix(line, "}") {
		return badLine
	}
	line = withoutNaN(line)
	gjson.Parse(line).ForEach(func(key, value gjson.Result) bool {
		for _, k := range p.keys {
			if k.name == key.Str {
				e.set(&inOrder, int(k.role), jsonText(value))
				break
			}
		}
		return true
	})
	for _, k := range p.nested {
		e.set(&inOrder, int(k.role), jsonText(gjson.Get(line, k.name)))
	}
	e.anonymous = p.anonymous
	return request
}

// withoutNaN turns Python's missing value into JSON's. gjson would take the next key for its value.
func withoutNaN(object string) string {
	if !strings.Contains(object, "NaN") {
		return object
	}
	return strings.ReplaceAll(strings.ReplaceAll(object, `":NaN`, `":null`), `": NaN`, `": null`)
}

// jsonText returns a string, or a number as it was written, since a float64 would round long ones.
func jsonText(value gjson.Result) string {
	if value.Type == gjson.Number {
		return value.Raw
	}
	return value.Str
}

// openJSONWith opens the JSON lines of one program, which are known by the keys that each line has.
func openJSONWith(h *head, options *Options, p *jsonParser, telling ...string) (layout, error) {
	asked := options.Columns
	if objects := firstObjects(h); len(objects) > 0 && asked.Time+asked.User+asked.Host == "" {
		lacks := func(key string) bool { return !gjson.Get(objects[0], gjson.Escape(key)).Exists() }
		if !slices.ContainsFunc(telling, lacks) {
			return layout{parser: p, score: headerScore}, nil
		}
	}
	return layout{}, errors.New("the first object lacks this format's keys, or columns were named; try --format jsonl")
}
