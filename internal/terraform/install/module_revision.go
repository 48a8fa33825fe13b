package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	goversion "github.com/hashicorp/go-version"

	"github.com/graft-k8s/graft/internal/terraform/module"
)

// revisionLoader loads one revision, and notes the sources of its calls.
type revisionLoader struct {
	*moduleInstallation
	ctx    context.Context
	pinned LockedRevision
	// frozen refuses whatever is not pinned.
	frozen bool

	calls  []LockedSource
	opened map[string]*module.Package
}

func errOutdated(format string, args ...any) error {
	return fmt.Errorf("%s; run `graft init` to lock it as a new revision, or `graft upgrade` if its variables have changed",
		fmt.Sprintf(format, args...))
}

// root returns the module's own source.
func (l *revisionLoader) root() (LockedSource, error) {
	want := LockedSource{Source: l.Source, Constraint: l.Version}
	dir, stillPinned := l.localFolder(), len(l.pinned.Sources) > 0 && l.pinned.Sources[0].satisfies(want)
	switch {
	case l.frozen && !stillPinned:
		return want, errOutdated("%s does not have the module %s", LockFile,
			strings.TrimSpace(DisplaySource(l.Source)+" "+l.Version))
	case dir != "" && l.Version != "":
		return want, errors.New("a local folder has no version")
	case dir != "":
		return l.localRoot(dir)
	case stillPinned:
		return l.pinned.Sources[0], nil
	case isLocalSource(l.Source) && !exists(l.resolve(strings.Split(l.Source, "//")[0])):
		return want, fmt.Errorf("there is no folder %s", l.resolve(l.Source))
	}
	got, err := l.fetchNew(want)
	if err != nil {
		err = fmt.Errorf("installing %s: %w", DisplaySource(l.Source), err)
	}
	return got, err
}

func (s LockedSource) satisfies(want LockedSource) bool {
	accepts, constraintErr := parseConstraint(want.Constraint)
	version, versionErr := goversion.NewSemver(s.Version)
	return s.Source == want.Source && (want.Constraint == "" || constraintErr == nil && versionErr == nil && accepts(version))
}

func (l *revisionLoader) localRoot(dir string) (LockedSource, error) {
	source, now, err := l.readLocal(dir, l.call)
	if err != nil {
		return source, err
	}
	l.packages.Store(source.Hash, now)
	if !l.frozen {
		return source, nil
	}
	pinned := l.pinned.Sources[0]
	if locked, err := l.locked(l.ctx, pinned); err != nil || l.outdates(dir, now, locked) {
		return source, errOutdated("%s has changed since it was locked", l.resolve(l.Source))
	}
	return pinned, nil
}

func (l *revisionLoader) fetchNew(want LockedSource) (LockedSource, error) {
	got, p, err := l.fetch(l.ctx, want)
	if err == nil {
		l.packages.Store(got.Hash, p)
	}
	return got, err
}

func (l *revisionLoader) load(root LockedSource) (LockedRevision, *module.Tree, error) {
	at, err := l.open(root, l.Name())
	if err != nil {
		return LockedRevision{}, nil, err
	}
	tree, err := module.Load(at, module.Options{Resolve: l.call})
	slices.SortFunc(l.calls, func(a, b LockedSource) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Constraint, b.Constraint))
	})
	revision := LockedRevision{Sources: append([]LockedSource{root}, l.calls...)}
	revision.ID = revision.digest()
	return revision, tree, err
}

// call is the loader's resolver.
func (l *revisionLoader) call(source, constraint string) (module.Location, error) {
	found := findSource(l.calls, source, constraint)
	if found == nil {
		switch found = findSource(l.pinned.Sources[min(1, len(l.pinned.Sources)):], source, constraint); {
		case found != nil:
		case isLocalSource(source):
			return module.Location{}, errors.New("a module can call only folders of its own package, by ./ or ../")
		case l.frozen:
			return module.Location{}, errOutdated("%s does not have the module %s", LockFile, DisplaySource(source))
		default:
			got, err := l.fetchNew(LockedSource{Source: source, Constraint: constraint})
			if err != nil {
				return module.Location{}, fmt.Errorf("installing %s: %w", DisplaySource(source), err)
			}
			found = &got
		}
		l.calls = append(l.calls, *found)
	}
	return l.open(*found, displayName(source))
}

// displayName is a source without its protocol and its folder. It stands before the names of files.
func displayName(source string) string {
	name := DisplaySource(source)
	if _, rest, found := strings.Cut(name, "://"); found {
		name = rest
	}
	name, _, _ = strings.Cut(name, "//")
	return path.Clean(name)
}

// open gives the same package each time for the same content and name.
func (l *revisionLoader) open(s LockedSource, name string) (module.Location, error) {
	p, err := l.locked(l.ctx, s)
	if err != nil {
		return module.Location{}, err
	}
	if l.opened == nil {
		l.opened = map[string]*module.Package{}
	}
	dir := p.dir(name, s.Folder)
	key := dir + " " + s.Hash
	if l.opened[key] == nil {
		l.opened[key] = &module.Package{Files: p.files, Dir: dir, Name: name}
	}
	return module.Location{Package: l.opened[key], Folder: s.Folder}, nil
}
