package expression

import (
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// MaxFileSize is the size of the largest file that a function reads, in bytes.
const MaxFileSize = 64 << 20

// Files are the files that a module's functions can read.
type Files interface {
	// Locate returns the package that a path leads into, and the name within it. It fails for any other path.
	Locate(path string) (files fs.FS, name string, err error)
	// Absolute returns a path as it is seen from the folder of the root module.
	Absolute(path string) string
}

func (r *evaluation) readFile(at string) ([]byte, error) {
	files, name, err := r.module.env.Files.Locate(at)
	if err != nil {
		return nil, err
	}
	file, err := files.Open(name)
	if err != nil {
		return nil, fmt.Errorf("the module has no file %q", at)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	// Hashing is far quicker than a step for each few bytes. A result that holds the text is paid for as any is.
	r.pay(len(data) >> 10)
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("%q is larger than the limit of %d MiB", at, MaxFileSize>>20)
	}
	return data, err
}

func ofFile(f func([]byte) (string, error)) func(*evaluation) function.Function {
	return func(r *evaluation) function.Function {
		return ofText(func(at string) (string, error) {
			data, err := r.readFile(at)
			if err != nil {
				return "", err
			}
			return f(data)
		})
	}
}

func fileDigest(newHash func() hash.Hash, spell func([]byte) string) func(*evaluation) function.Function {
	return ofFile(func(data []byte) (string, error) {
		h := newHash()
		_, err := h.Write(data)
		return spell(h.Sum(nil)), err
	})
}

func absolutePath(r *evaluation) function.Function {
	return ofText(infallible(r.module.env.Files.Absolute))
}

// homeFolder is the same in every pod, and has no files. Modules look at its spelling to tell Windows from other systems.
const homeFolder = "/nonexistent"

func expandPath(*evaluation) function.Function {
	return ofText(func(at string) (string, error) {
		switch rest, inHome := strings.CutPrefix(at, "~"); {
		case !inHome:
			return at, nil
		case rest == "" || rest[0] == '/':
			return path.Join(homeFolder, rest), nil
		}
		return "", errors.New("another user's home folder cannot be expanded")
	})
}

func fileExists(r *evaluation) function.Function {
	return define(func(args []cty.Value) (cty.Value, error) {
		files, name, err := r.module.env.Files.Locate(args[0].AsString())
		if err != nil {
			return cty.NilVal, err
		}
		info, err := fs.Stat(files, name)
		if err == nil && info.IsDir() {
			return cty.NilVal, fmt.Errorf("%q is a folder, not a file", args[0].AsString())
		}
		return cty.BoolVal(err == nil), nil
	}, cty.Bool, cty.String)
}

func fileSet(r *evaluation) function.Function {
	return define(func(args []cty.Value) (cty.Value, error) {
		files, folder, err := r.module.env.Files.Locate(args[0].AsString())
		if err != nil {
			return cty.NilVal, err
		}
		pattern := path.Clean(args[1].AsString())
		if !doublestar.ValidatePattern(pattern) {
			return cty.NilVal, function.NewArgErrorf(1, "it is not a valid pattern")
		}
		// Each list of alternatives can multiply the work of a match.
		price := 1 << min(strings.Count(pattern, "{")+strings.Count(pattern, ","), 30)
		found := cty.NewValueSet(cty.String)
		err = fs.WalkDir(files, folder, func(name string, entry fs.DirEntry, err error) error {
			r.pay(callSteps + price)
			if folder != "." {
				name = strings.TrimPrefix(name, folder+"/")
			}
			if err == nil && !entry.IsDir() && doublestar.MatchUnvalidated(pattern, name) {
				found.Add(cty.StringVal(name))
			}
			return nil // a folder that is not there has no files
		})
		return cty.SetValFromValueSet(found), err
	}, cty.Set(cty.String), cty.String, cty.String)
}

// templateFile has only the parameters: evaluation.renderFile does the work, where a limit can unwind it.
func templateFile(*evaluation) function.Function { return builtIn["templatestring"] }

func (r *evaluation) renderFile(at, variables cty.Value) (cty.Value, error) {
	if at.IsNull() || !at.IsKnown() {
		return r.render(at, variables)
	}
	text, err := asText(r.readFile(at.AsString()))
	if err != nil {
		return cty.NilVal, err
	}
	return r.render(cty.StringVal(text), variables)
}
