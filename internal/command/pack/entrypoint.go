package pack

import (
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
)

const titleLabel = "org.opencontainers.image.title"

// configure says how an image runs. Of a base image's settings, only the environment stays.
func (b *builder) configure(image v1.Image, arch string) (v1.Image, error) {
	// The generic image fetches providers, and only /tmp is writable in a pod.
	entrypoint, cache := []string{graftPath}, "/tmp/cache"
	if len(b.projects) > 0 {
		// Arguments that a pod gives replace Cmd, so all that must stay is in the entry point.
		entrypoint, cache = append(entrypoint, "run"), cachePath
	}
	for _, p := range b.projects {
		entrypoint = append(entrypoint, "--config="+b.configPath(p))
	}
	return editConfig(image, func(file *v1.ConfigFile) {
		inherited := slices.DeleteFunc(file.Config.Env, func(e string) bool { return strings.HasPrefix(e, "GRAFT_CACHE_DIR=") })
		file.OS, file.Architecture, file.Created = "linux", arch, v1.Time{Time: epoch}
		file.Config = v1.Config{
			Entrypoint:   entrypoint,
			WorkingDir:   home,
			User:         user + ":" + user,
			Env:          append(inherited, "GRAFT_CACHE_DIR="+cache),
			ExposedPorts: map[string]struct{}{"8080/tcp": {}, "8081/tcp": {}, "9443/tcp": {}},
			Labels:       map[string]string{titleLabel: Name(b.projects)},
		}
	})
}

func editConfig(image v1.Image, edit func(*v1.ConfigFile)) (v1.Image, error) {
	file, err := image.ConfigFile()
	if err != nil {
		return nil, err
	}
	file = file.DeepCopy()
	edit(file)
	return mutate.ConfigFile(image, file)
}
