package install

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

// The limits on a module's package, packed or unpacked. It may have maxFiles files.
const maxModulePackage = 64 << 20

var errModuleTooLarge = fmt.Errorf("the module is over the limit of %d MiB or %d files", maxModulePackage>>20, maxFiles)

// modulePackage is all the files that one source gives, as a zip file in memory.
type modulePackage struct {
	archive []byte
	files   *zip.Reader
	// sums holds each file's SHA-256.
	sums map[string]string
}

func (p *modulePackage) hash() string { return contentHash(p.sums) }

func openModulePackage(archive []byte) (*modulePackage, error) {
	files, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, err
	}
	p := &modulePackage{archive: archive, files: files, sums: map[string]string{}}
	var size uint64
	for _, f := range files.File {
		if size += min(f.UncompressedSize64, maxModulePackage+1); size > maxModulePackage || len(files.File) > maxFiles {
			return nil, errModuleTooLarge
		}
		if !fs.ValidPath(f.Name) || p.sums[f.Name] != "" {
			return nil, fmt.Errorf("the entry %q is not a file of its own inside the package", f.Name)
		}
		content, err := f.Open()
		if err != nil {
			return nil, err
		}
		if p.sums[f.Name], err = hash(content); errors.Join(err, content.Close()) != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	return p, nil
}

// notOfModule matches what tools leave in a module's folder. States and variables often hold secrets.
var notOfModule = []string{
	".git", ".terraform*", ".DS_Store", "*.tfstate", "*.tfstate.*", "*.tfvars", "*.tfvars.json",
	"graft.yaml", LockFile, ModulesFolder, "graft.frozen",
}

// folderReader gathers the files under some folders of a root. Links are followed, as long as they stay in it.
type folderReader struct {
	root    *os.Root
	content map[string][]byte
	// size is in bytes, and entries counts folders too.
	size, entries int
}

func packFolders(dir string, folders ...string) (*modulePackage, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	r := &folderReader{root: root, content: map[string][]byte{}}
	for _, folder := range folders {
		if err := r.add(folder, nil); err != nil {
			return nil, err
		}
	}
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for _, name := range slices.Sorted(maps.Keys(r.content)) {
		w, err := archive.Create(name)
		if err != nil {
			return nil, err
		}
		if _, err := w.Write(r.content[name]); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	return openModulePackage(b.Bytes())
}

func (r *folderReader) add(name string, parents []fs.FileInfo) error {
	info, err := r.root.Stat(name)
	if err != nil {
		return fmt.Errorf("%w; a link must lead to a file of the module", err)
	}
	_, seen := r.content[name]
	switch r.entries++; {
	case seen, slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }):
		return nil
	case r.entries > 2*maxFiles || len(r.content) >= maxFiles || int64(r.size)+info.Size() > maxModulePackage:
		return errModuleTooLarge
	case info.IsDir():
		return r.addFolder(name, append(parents, info))
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a file nor a folder", name)
	}
	file, err := r.root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	r.content[name], err = io.ReadAll(io.LimitReader(file, maxModulePackage+1))
	r.size += len(r.content[name])
	return err
}

func (r *folderReader) addFolder(name string, parents []fs.FileInfo) error {
	entries, err := fs.ReadDir(r.root.FS(), name)
	for _, entry := range entries {
		matches := func(pattern string) bool {
			matched, _ := path.Match(pattern, entry.Name()) // the patterns are valid
			return matched
		}
		if err == nil && !slices.ContainsFunc(notOfModule, matches) {
			err = r.add(path.Join(name, entry.Name()), parents)
		}
	}
	return err
}

// isConfiguration tells the files that graft evaluates from those that functions and providers read.
func isConfiguration(name string) bool {
	extension := path.Ext(strings.TrimSuffix(name, ".json"))
	return extension == ".tf" || extension == ".tofu"
}
