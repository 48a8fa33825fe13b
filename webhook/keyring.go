package webhook

import (
	"crypto/tls"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// secretType is the type of an Authority's Secret.
const secretType corev1.SecretType = "graft.dev/webhook-authority"

// secretFormat numbers its layout.
const secretFormat = 1

// keyring is the content of the Secret, in PEM. A rotation moves an authority from next to signer to retired.
type keyring struct {
	signer, signerKey []byte
	next, nextKey     []byte
	retired           []byte
}

func readKeyring(s *corev1.Secret) (keyring, error) {
	if s.Type != secretType {
		return keyring{}, fmt.Errorf("it has the type %q, so graft did not make it", s.Type)
	}
	if format, _ := strconv.Atoi(string(s.Data["format"])); format > secretFormat {
		return keyring{}, fmt.Errorf("it has format %d, and this graft reads format %d; use a newer graft", format, secretFormat)
	}
	k := keyring{s.Data["signer.crt"], s.Data["signer.key"], s.Data["next.crt"], s.Data["next.key"], s.Data["retired.crt"]}
	_, err := k.ca()
	if err == nil && len(k.next) > 0 {
		_, err = tls.X509KeyPair(k.next, k.nextKey)
	}
	if err != nil {
		return keyring{}, fmt.Errorf("it is damaged (%w); delete it, and graft makes another", err)
	}
	return k, nil
}

func (k keyring) data() map[string][]byte {
	return map[string][]byte{
		"format":     []byte(strconv.Itoa(secretFormat)),
		"signer.crt": k.signer, "signer.key": k.signerKey,
		"next.crt": k.next, "next.key": k.nextKey,
		"retired.crt": k.retired,
	}
}

func (k keyring) ca() (*tls.Certificate, error) {
	ca, err := tls.X509KeyPair(k.signer, k.signerKey)
	return &ca, err
}

// bundle holds every authority whose certificates a replica may be serving, now or soon.
func (k keyring) bundle() []byte { return slices.Concat(k.signer, k.next, k.retired) }

// withNext begins a rotation. A keyring that has no signer yet needs none, and uses the new authority at once.
func (k keyring) withNext(lifetime time.Duration) (keyring, error) {
	var err error
	if k.next, k.nextKey, err = newCA(lifetime); len(k.signer) == 0 {
		k = k.promoted()
	}
	return k, err
}

func (k keyring) promoted() keyring {
	return keyring{signer: k.next, signerKey: k.nextKey, retired: k.signer}
}
