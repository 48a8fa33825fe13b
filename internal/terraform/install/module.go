package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/progress"
	"github.com/graft-k8s/graft/internal/terraform/module"
)

// ModuleRequest says what module to install.
type ModuleRequest struct {
	config.Module
	// Dir is the project's folder. A local source is relative to it, and it may have a ModulesFolder.
	Dir string
	// Lock, if there is one, must be up to date unless Update is set.
	Lock *ModuleLock
	// Update makes a new revision if the source, the version or a local folder is no longer what Lock has.
	// Relock also takes the newest of all that is remote.
	Update, Relock bool

	// Transport replaces http.DefaultTransport.
	Transport http.RoundTripper
}

// ModuleRequestFor returns the request for a configuration's module, with the lock beside its file.
func ModuleRequestFor(c *config.Config) (r ModuleRequest, err error) {
	r = ModuleRequest{Module: *c.Module, Dir: filepath.Dir(c.File)}
	if c.File != "" {
		r.Lock, err = ReadModuleLock(LockPath(c))
	}
	return r, err
}

// Module is an installed module. It is safe for concurrent use.
type Module struct {
	// Lock is the request's, with the current revision first. Tree is that revision's.
	Lock *ModuleLock
	Tree *module.Tree

	in *moduleInstallation
}

type moduleInstallation struct {
	ModuleRequest
	// packages holds each *modulePackage that has been read, by its hash.
	packages sync.Map
}

type resolver = func(source, constraint string) (module.Location, error)

// InstallModule gets a module and all that it calls, and loads it. With a Lock whose packages are in ModulesFolder,
// it asks no server. It writes nothing.
func InstallModule(ctx context.Context, r ModuleRequest) (*Module, error) {
	defer progress.Start(ctx, "installing "+DisplaySource(r.Source), 0).Done()
	in := &moduleInstallation{ModuleRequest: r}
	lock := &ModuleLock{Format: moduleLockFormat, Kind: r.Kind}
	var pinned LockedRevision
	if r.Lock != nil {
		if r.Lock.Kind != r.Kind && !r.Relock {
			return nil, fmt.Errorf("%s is for the kind %s; give each module a folder of its own, "+
				"or if you have renamed the kind, run `graft init --relock`", LockFile, r.Lock.Kind)
		}
		if lock.Revisions = r.Lock.Revisions; !r.Relock {
			pinned = r.Lock.Revisions[0]
		}
	}
	l := &revisionLoader{moduleInstallation: in, ctx: ctx, pinned: pinned, frozen: r.Lock != nil && !r.Update}
	root, err := l.root()
	if err != nil {
		return nil, err
	}
	current, tree, err := l.load(root)
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(slices.Clone(lock.Revisions), func(r LockedRevision) bool { return r.ID == current.ID })
	lock.Revisions = append([]LockedRevision{current}, others...)
	return &Module{Lock: lock, Tree: tree, in: in}, nil
}

// Load returns the tree of any revision of the lock.
func (m *Module) Load(ctx context.Context, revision LockedRevision) (*module.Tree, error) {
	if revision.ID == m.Lock.Revisions[0].ID {
		return m.Tree, nil
	}
	l := &revisionLoader{moduleInstallation: m.in, ctx: ctx, pinned: revision, frozen: true}
	_, tree, err := l.load(revision.Sources[0])
	return tree, err
}

// Archives returns what ModulesFolder is to hold, by file name.
func (m *Module) Archives(ctx context.Context) (map[string][]byte, error) {
	archives := map[string][]byte{}
	for _, revision := range m.Lock.Revisions {
		for _, source := range revision.Sources {
			p, err := m.in.locked(ctx, source)
			if err != nil {
				return nil, fmt.Errorf("revision %s: %w", revision.ID, err)
			}
			archives[source.FileName()] = p.archive
		}
	}
	return archives, nil
}

func (in *moduleInstallation) resolve(source string) string {
	if filepath.IsAbs(source) {
		return source
	}
	return filepath.Join(in.Dir, source)
}

// locked returns the package that the lock pins: its copy, or else what its source gives, if that is still the same.
func (in *moduleInstallation) locked(ctx context.Context, s LockedSource) (*modulePackage, error) {
	if p, ok := in.packages.Load(s.Hash); ok {
		return p.(*modulePackage), nil
	}
	file := filepath.Join(in.Dir, ModulesFolder, s.FileName())
	var p *modulePackage
	archive, err := os.ReadFile(file)
	switch {
	case err == nil:
		p, err = openModulePackage(archive)
		err = checkPackage(file, s, p, err)
	case !errors.Is(err, fs.ErrNotExist):
	case isLocalSource(s.Source):
		err = fmt.Errorf("%s, the copy of %s, is missing; restore it, or delete its revision from %s", file, s.Source, LockFile)
	default:
		_, p, err = in.fetch(ctx, s)
		err = checkPackage(DisplaySource(s.Source), s, p, err)
	}
	if err != nil {
		return nil, err
	}
	in.packages.Store(s.Hash, p)
	return p, nil
}

func checkPackage(origin string, s LockedSource, p *modulePackage, err error) error {
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", origin, err)
	case p.hash() != s.Hash:
		return fmt.Errorf("%s has the hash %s, but %s expects %s; restore %s/%s, or delete its revision from the lock",
			origin, p.hash(), LockFile, s.Hash, ModulesFolder, s.FileName())
	}
	return nil
}
