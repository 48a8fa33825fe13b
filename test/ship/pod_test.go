//go:build e2e && linux

package ship

import (
	"io/fs"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sys/unix"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/graft-k8s/graft/internal/testing/testenv"
)

// pod runs an image's entry point with the unpacked image as its root, with nothing writable but /tmp and its
// shared folders, with no capabilities and no new privileges, and with a ServiceAccount's token.
type pod struct {
	*testenv.Process
	node     *node
	template corev1.PodTemplateSpec
	// shared maps paths in the pod to folders outside.
	shared map[string]string
	// withoutLandlock makes the kernel look as if it had none.
	withoutLandlock bool

	root, metrics, probes, webhooks string
}

// podOf returns a pod of a Deployment, once the API server would admit it.
func (n *node) podOf(namespace, name string) *pod {
	n.t.Helper()
	var deployment appsv1.Deployment
	testenv.Eventually(n.t, func() error {
		return n.Client.Get(n.t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, &deployment)
	})
	p := &pod{node: n, template: deployment.Spec.Template}
	p.template.Namespace = namespace
	candidate := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: p.template.Spec}
	must(n.t, n.Client.Create(n.t.Context(), candidate, client.DryRunAll))
	return p
}

// start returns once the pod is ready and its Services lead to it.
func (p *pod) start() *pod {
	p.node.t.Helper()
	p.launch().AwaitReady(p.probes)
	var services corev1.ServiceList
	must(p.node.t, p.node.Client.List(p.node.t.Context(), &services, client.InNamespace(p.template.Namespace)))
	for _, service := range services.Items {
		selector := service.Spec.Selector
		if len(selector) > 0 && labels.SelectorFromSet(selector).Matches(labels.Set(p.template.Labels)) {
			p.node.route(net.JoinHostPort(service.Spec.ClusterIP, strconv.Itoa(int(service.Spec.Ports[0].Port))), p.webhooks)
		}
	}
	return p
}

func (p *pod) launch() *pod {
	t, container := p.node.t, p.template.Spec.Containers[0]
	image := pull(t, container.Image)
	p.root = unpack(t, image)
	p.mount()
	file, err := image.ConfigFile()
	must(t, err)
	// Pods share one network here, so each needs ports of its own.
	p.metrics, p.probes, p.webhooks = testenv.FreeAddress(t), testenv.FreeAddress(t), testenv.FreeAddress(t)
	ports := []string{
		"--metrics-bind-address=" + p.metrics, "--health-probe-bind-address=" + p.probes, "--webhook-bind-address=" + p.webhooks,
	}
	uid := p.user(file.Config)
	cmd := &exec.Cmd{
		Path: file.Config.Entrypoint[0], Dir: file.Config.WorkingDir,
		Args: slices.Concat(file.Config.Entrypoint, container.Args, ports),
		Env:  slices.Concat(file.Config.Env, p.environment()),
		SysProcAttr: &syscall.SysProcAttr{
			Chroot: p.root, Cloneflags: syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: uid, HostID: os.Getgid(), Size: 1}},
		},
	}
	started := make(chan struct{})
	go func() {
		defer close(started)
		// A child inherits its thread's restrictions. The thread stays locked, and so ends with this goroutine.
		runtime.LockOSThread()
		must(t, restrictThread(p.withoutLandlock))
		p.Process = testenv.Start(t, cmd)
	}()
	if <-started; p.Process == nil {
		t.FailNow()
	}
	return p
}

func (p *pod) user(image v1.Config) int {
	if security := p.template.Spec.Containers[0].SecurityContext; security != nil && security.RunAsUser != nil {
		return int(*security.RunAsUser)
	}
	uid, err := strconv.Atoi(strings.Split(image.User, ":")[0])
	must(p.node.t, err)
	return uid
}

func (p *pod) environment() []string {
	server, err := url.Parse(p.node.Config.Host)
	must(p.node.t, err)
	env := []string{"KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + server.Port()}
	fields := map[string]string{"metadata.namespace": p.template.Namespace}
	for key, value := range p.template.Labels {
		fields["metadata.labels['"+key+"']"] = value
	}
	for _, variable := range p.template.Spec.Containers[0].Env {
		if variable.ValueFrom != nil {
			variable.Value = fields[variable.ValueFrom.FieldRef.FieldPath]
		}
		env = append(env, variable.Name+"="+variable.Value)
	}
	return env
}

func (p *pod) mount() {
	t, namespace := p.node.t, p.template.Namespace
	const account = "var/run/secrets/kubernetes.io/serviceaccount/"
	for path, content := range map[string]string{
		account + "token":     p.node.kubectl("", "create", "token", p.template.Spec.ServiceAccountName, "--namespace", namespace),
		account + "namespace": namespace,
		account + "ca.crt":    string(p.node.Config.CAData),
		"dev/null":            "",
	} {
		write(t, filepath.Join(p.root, path), content)
	}
	for _, mount := range p.template.Spec.Containers[0].VolumeMounts {
		for path, content := range p.volumeFiles(mount.Name) {
			if mount.SubPath == "" || mount.SubPath == path {
				write(t, filepath.Join(p.root, mount.MountPath, strings.TrimPrefix(path, mount.SubPath)), content)
			}
		}
	}
	for path := range p.shared {
		must(t, os.MkdirAll(filepath.Join(p.root, path), 0o755))
	}
	setFolderModes(t, p.root, 0o555)
	t.Cleanup(func() { setFolderModes(t, p.root, 0o755) })
	for path, folder := range p.shared {
		must(t, unix.Mount(folder, filepath.Join(p.root, path), "", unix.MS_BIND, ""))
		t.Cleanup(func() { must(t, unix.Unmount(filepath.Join(p.root, path), unix.MNT_DETACH)) })
	}
}

// volumeFiles returns what a volume of a ConfigMap or a Secret holds, by path.
func (p *pod) volumeFiles(name string) map[string]string {
	volumes := p.template.Spec.Volumes
	volume := volumes[slices.IndexFunc(volumes, func(v corev1.Volume) bool { return v.Name == name })]
	get := func(name string, into client.Object) {
		must(p.node.t, p.node.Client.Get(p.node.t.Context(), client.ObjectKey{Namespace: p.template.Namespace, Name: name}, into))
	}
	data := map[string]string{}
	var items []corev1.KeyToPath
	switch {
	case volume.ConfigMap != nil:
		var configMap corev1.ConfigMap
		get(volume.ConfigMap.Name, &configMap)
		data, items = configMap.Data, volume.ConfigMap.Items
		for key, value := range configMap.BinaryData {
			data[key] = string(value)
		}
	case volume.Secret != nil:
		var secret corev1.Secret
		get(volume.Secret.SecretName, &secret)
		items = volume.Secret.Items
		for key, value := range secret.Data {
			data[key] = string(value)
		}
	}
	if len(items) == 0 {
		return data
	}
	files := map[string]string{}
	for _, item := range items {
		files[item.Path] = data[item.Key]
	}
	return files
}

func setFolderModes(t *testing.T, root string, mode fs.FileMode) {
	must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case path == filepath.Join(root, "tmp"):
			return fs.SkipDir
		case err == nil && entry.IsDir():
			return os.Chmod(path, mode)
		}
		return err
	}))
}

// stop ends the pod, which must not have lacked a permission.
func (p *pod) stop() {
	p.node.t.Helper()
	p.Stop()
	for line := range strings.Lines(p.Output()) {
		if strings.Contains(line, "forbidden") {
			p.node.t.Errorf("graft asked for more than its account may: %s", line)
		}
	}
}
