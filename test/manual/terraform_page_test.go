package manual

import (
	"fmt"
	"io"
	"net/http"
	"regexp"

	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/manual"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

const estate = `
resource "random_password" "db" { length = 16 }
resource "vault_mount" "kv" {
  path        = "imported"
  type        = "kv"
  description = "${random_password.db.length} characters"
}
`

var terraform = walk{slow: true,
	prepare: func(r *reader) {
		r.world = newWorld(r.t, r.mirror)
		r.connect()
		r.project("vault/graft.yaml", "hashicorp/vault")
		r.project("random/graft.yaml", "hashicorp/random")
		r.Save("password.txt", "correct horse battery staple\n")
		r.Save("main.tf", estate)
		r.Save("provider.tf.json", fmt.Sprintf(`{"provider": {"vault": %s}}`, r.vault.ProviderConfig))
		r.Run("tofu init && tofu apply -auto-approve")
		r.prepareAWS()
	},
	commands: map[string]step{
		"graft export": after(func(r *reader) {
			r.Run("mv removed.tf main.tf && tofu apply -auto-approve && kubectl apply -f team-a/")
			r.awaitReady("team-a")
		}),
		"tofu plan": func(r *reader, c manual.Command) { expect.Contains(r.t, r.Run(c.Text), "No changes.") },
	},
}

// prepareAWS makes the VPCs that the page names in moto, and an object in the place of one whose create was cut short.
func (r *reader) prepareAWS() {
	moto := service.StartMoto(r.t)
	r.fill("vpc-0a1b2c", r.createVPC(moto, "us-east-1", "10.1.0.0/16"))
	r.fill("vpc-3d4e5f", r.createVPC(moto, "us-east-1", "10.2.0.0/16"))
	r.createVPC(moto, "eu-west-1", "10.3.0.0/16")
	r.installAWS("aws_vpc, 'aws_iam_role*'")
	r.configure("aws", moto.ProviderConfig)
	r.apply(object("aws.aws", "VPC", "network", "edge", "forProvider: {cidrBlock: 10.2.0.0/16}"))
}

// createVPC returns the new one's ID.
func (r *reader) createVPC(moto *service.Moto, region, cidr string) string {
	url := moto.URL + "/?Action=CreateVpc&Version=2016-11-15&CidrBlock=" + cidr
	request := session.Must(http.NewRequest(http.MethodGet, url, nil))(r.t)
	// moto tells the service and the region by this header.
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20250101/"+region+"/ec2/aws4_request")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	return string(regexp.MustCompile(`vpc-[0-9a-f]{8,}`).Find(session.Must(io.ReadAll(response.Body))(r.t)))
}

// installAWS writes aws/graft.yaml for those types, and installs their CRDs.
func (r *reader) installAWS(types string) {
	r.Save("aws/graft.yaml", "provider: {source: hashicorp/aws}\ninclude: ["+types+"]\n")
	r.installCRDs("aws")
}
