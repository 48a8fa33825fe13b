package importing

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/output"
	"github.com/graft-k8s/graft/internal/parallel"
)

// writers is how many requests are under way at once. etcd commits those that wait together.
const writers = 32

// write stores all the items or none. What is already there stays as it is.
func (im *importer) write(ctx context.Context, items []*item) error {
	files := output.New()
	if im.options.DryRun {
		files = output.NewVerifier()
	}
	defer files.Discard()
	secrets, err := parallel.Map(ctx, items, func(it *item) ([]*corev1.Secret, error) {
		if err := stageFile(files, it); err != nil {
			return nil, err
		}
		return im.missingSecrets(ctx, it)
	}, parallel.Workers(writers), parallel.Progress("checking"))
	if err != nil || im.options.DryRun {
		return err
	}
	t := &transaction{importer: im}
	err = parallel.For(ctx, len(items), func(i int) error {
		// A request that is cut short may still take effect, and could then not be undone.
		return t.store(context.WithoutCancel(ctx), items[i], secrets[i])
	}, parallel.Workers(writers), parallel.Progress("writing records"))
	if err == nil {
		_, err = files.Commit()
	}
	if err != nil {
		return errors.Join(err, t.undo(context.WithoutCancel(ctx)))
	}
	return nil
}

// stageFile never overwrites a manifest, which its owner may have edited.
func stageFile(files *output.Set, it *item) error {
	m := it.manifest
	if it.within != nil {
		return nil
	}
	old, err := os.ReadFile(m.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return files.Add(m.path, m.text)
	case err != nil || bytes.Equal(old, m.text):
		return err
	case it.recorded == nil && !it.isData():
		return fmt.Errorf("%s exists and differs from the manifest of %s; move it, or write to another folder", m.path, it.label)
	}
	it.note("%s differs from what this import would write, and stays as it is", m.path)
	return nil
}

// missingSecrets returns the item's input Secrets that are yet to be created. Once an object has taken
// its record, they are its owner's affair.
func (im *importer) missingSecrets(ctx context.Context, it *item) (missing []*corev1.Secret, err error) {
	if it.recorded != nil && it.recorded.Record.Standing == record.Live {
		return nil, nil
	}
	wanted := it.manifest.secrets.data
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		old, err := im.Cluster.Core.Secrets(im.ObjectNamespace).Get(ctx, name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			missing = append(missing, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: wanted[name]})
		case err != nil:
			return nil, fmt.Errorf("reading Secret %s/%s: %w", im.ObjectNamespace, name, err)
		case holdsAll(old.Data, wanted[name]):
		case it.recorded != nil:
			it.note("Secret %s differs from what this import would write, and stays as it is", name)
		default:
			return nil, fmt.Errorf("the Secret %s/%s exists with other values than %s needs; delete it, or import to another namespace",
				im.ObjectNamespace, name, it.label)
		}
	}
	return missing, nil
}

func holdsAll(data, wanted map[string][]byte) bool {
	for key, value := range wanted {
		if held, ok := data[key]; !ok || !bytes.Equal(held, value) {
			return false
		}
	}
	return true
}

// transaction remembers what it has created.
type transaction struct {
	*importer

	mu    sync.Mutex
	undos []func(context.Context) error
}

func (t *transaction) created(undo func(context.Context) error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.undos = append(t.undos, undo)
}

// store writes the record last, so that after a crash every record has its Secrets.
func (t *transaction) store(ctx context.Context, it *item, secrets []*corev1.Secret) error {
	ctx, cancel := context.WithTimeout(ctx, managed.RequestTimeout)
	defer cancel()
	client := t.Cluster.Core.Secrets(t.ObjectNamespace)
	for _, secret := range secrets {
		made, err := client.Create(ctx, secret, metav1.CreateOptions{FieldManager: managed.FieldManager})
		if err != nil {
			return fmt.Errorf("%s: creating Secret %s/%s: %w", it.label, t.ObjectNamespace, secret.Name, err)
		}
		t.created(func(ctx context.Context) error {
			return client.Delete(ctx, made.Name, *metav1.NewRVDeletionPrecondition(made.ResourceVersion))
		})
	}
	if it.recorded != nil || it.isData() {
		return nil
	}
	if err := t.saveRecord(ctx, it); err != nil {
		return fmt.Errorf("%s: %w", it.label, err)
	}
	return nil
}

func (t *transaction) undo(ctx context.Context) error {
	err := parallel.Each(ctx, t.undos, func(undo func(context.Context) error) error { return undo(ctx) },
		parallel.Workers(writers), parallel.Progress("undoing"))
	if err != nil {
		return fmt.Errorf("undoing the import failed too, so run it again to complete it: %w", err)
	}
	return errors.New("nothing was imported")
}
