package format

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/telltale-privacy/telltale/hostlog"
	"github.com/telltale-privacy/telltale/hostlog/internal/schema"
	"github.com/telltale-privacy/telltale/internal/hint"
)

// maxDepth is how deep in nested objects a key is looked for.
const maxDepth = 8

// JSONLines is a table with a JSON object on each line.
var JSONLines = Text("jsonl", openJSONLines)

// openJSONLines takes the keys from the file's first objects, since any one object may lack some.
func openJSONLines(h *Head, o *Options) (Layout, error) {
	if start := strings.TrimSpace(h.Text); strings.HasPrefix(start, "[") && strings.HasPrefix(strings.TrimSpace(start[1:]), "{") ||
		h.Lines[0] == "{" {
		return Layout{score: headerScore}, errors.New("this is one JSON document, not an object on each line; " +
			"convert it with jq -c '.[]', or with jq -c if it is no array")
	}
	objects := firstObjects(h)
	keys := keysOf(objects)
	columns, err := matchColumns(keys.names, h, o)
	if err != nil && h.InJSON { // the format is that of the messages inside
		return Layout{}, err
	} else if err != nil {
		return Layout{score: min(len(objects), sampleSize) * requestScore}, err
	}
	return Layout{Parser: newJSONParser(columns, keys), Columns: columns}, nil
}

func firstObjects(h *Head) []string {
	var objects []string
	for _, line := range h.Lines {
		if strings.HasPrefix(line, "{") {
			objects = append(objects, withoutNaN(line))
		}
	}
	return objects
}

// jsonKeys are the keys that hold plain values, by their dotted names and their gjson paths.
type jsonKeys struct{ names, paths []string }

func keysOf(objects []string) *jsonKeys {
	keys := new(jsonKeys)
	for _, object := range objects {
		keys.collect(gjson.Parse(object), "", "", 1)
	}
	return keys
}

// collect adds the new keys of an object. A list of objects stands for its first.
func (k *jsonKeys) collect(object gjson.Result, name, path string, depth int) {
	object.ForEach(func(key, value gjson.Result) bool {
		name, path := name+key.Str, path+gjson.Escape(key.Str)
		switch {
		case value.Type != gjson.JSON:
			k.add(name, path)
		case depth == maxDepth:
		case value.IsObject():
			k.collect(value, name+".", path+".", depth+1)
		case value.Get("0").IsObject():
			k.collect(value.Get("0"), name+".", path+".0.", depth+1)
		}
		return len(k.names) < 1000
	})
}

// add returns the position of a key, which may be new.
func (k *jsonKeys) add(name, path string) int {
	if i := slices.Index(k.names, name); i >= 0 {
		return i
	}
	k.names, k.paths = append(k.names, name), append(k.paths, path)
	return len(k.names) - 1
}

// A jsonParser reads one object from each line.
type jsonParser struct {
	Columns
	keys   []jsonKey // at the top level
	nested []jsonKey // named by gjson paths
}

type jsonKey struct {
	name string
	slot int
}

func newJSONParser(columns Columns, keys *jsonKeys) *jsonParser {
	p := &jsonParser{Columns: columns}
	for i, slot := range columns.slots {
		if name := keys.names[i]; slot >= 0 && keys.paths[i] == gjson.Escape(name) {
			p.keys = append(p.keys, jsonKey{name, slot})
		} else if slot >= 0 {
			p.nested = append(p.nested, jsonKey{keys.paths[i], slot})
		}
	}
	return p
}

func (p *jsonParser) Parse(line string, e *Entry) Outcome {
	if line = strings.TrimSuffix(line, ","); !strings.HasPrefix(line, "{") || !strings.HasSuffix(line, "}") {
		return BadLine
	}
	p.begin(e)
	line = withoutNaN(line)
	if len(p.keys) > 0 {
		gjson.Parse(line).ForEach(func(key, value gjson.Result) bool {
			for _, k := range p.keys {
				if k.name == key.Str {
					*e.slot(k.slot) = jsonText(value)
					break
				}
			}
			return true
		})
	}
	for _, k := range p.nested {
		*e.slot(k.slot) = jsonText(gjson.Get(line, k.name))
	}
	return e.ByKind()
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
	if value.Type == gjson.Number || value.IsBool() {
		return value.Raw
	}
	return value.Str
}

// knownKeys are the top-level keys that can hold each role in one program's JSON.
type knownKeys [schema.Roles][]string

var errOtherJSON = hint.Wrap(errors.New("the first object lacks this format's keys, or columns were named"), hint.LogFormat{})

// openKnownJSON opens the JSON lines of one program, which are known by the telling keys that each line has.
func openKnownJSON(h *Head, o *Options, telling []string, known knownKeys) (Layout, error) {
	objects := firstObjects(h)
	lacks := func(key string) bool { return !gjson.Get(objects[0], gjson.Escape(key)).Exists() }
	if len(objects) == 0 || o.Columns != (hostlog.Columns{}) || slices.ContainsFunc(telling, lacks) {
		return Layout{}, errOtherJSON
	}
	keys, at, others := new(jsonKeys), schema.None(), []jsonKey(nil)
	for role, names := range known {
		for _, name := range names {
			if at[role] < 0 {
				at[role] = keys.add(name, gjson.Escape(name))
			} else {
				others = append(others, jsonKey{name, role})
			}
		}
	}
	if len(o.Extras) > 0 {
		all := keysOf(objects)
		for i, name := range all.names {
			if !slices.ContainsFunc(others, func(k jsonKey) bool { return k.name == name }) {
				keys.add(name, all.paths[i])
			}
		}
	}
	p := newJSONParser(fixedColumns(keys.names, at, o), keys)
	p.keys = append(p.keys, others...)
	return Layout{Parser: p, Columns: p.Columns, score: headerScore}, nil
}
