package pack

import (
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"github.com/google/go-containerregistry/pkg/v1/validate"

	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

func TestADockerBaseGetsOCILayers(t *testing.T) {
	base := session.Must(random.Image(64, 2))(t)
	image := session.Must(withOCILayers(base, session.Must(base.ConfigFile())(t)))(t)
	before, after := session.Must(base.Manifest())(t).Layers, session.Must(image.Manifest())(t).Layers
	expect.Equal(t, "the layers", len(after), 2)
	for i, layer := range after {
		expect.Equal(t, "the base's media type", before[i].MediaType, types.DockerLayer)
		expect.Equal(t, "the media type", layer.MediaType, types.OCILayer)
		expect.Equal(t, "the digest", layer.Digest, before[i].Digest)
	}
	expect.Equal(t, "the error of a check of the image", validate.Image(image, validate.Fast), nil)
}
