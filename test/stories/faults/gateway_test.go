//go:build stories

package faults

import "testing"

func TestNoRequestFailsWhileAGatewayChanges(t *testing.T) {
	lab := useLab(t)
	web := lab.West.ExportEcho(lab.NewSlice("load", lab.East, lab.West), "web")
	web.Scale(2)
	site := lab.East.Publish(web)
	load := site.StartLoad()

	load.ChangeRoute()
	load.RenewCertificate()
	web.Scale(3)
	web.RollOut()
	site.RollOut()
	lab.East.Restart("operator")
	load.ChangeRoute()
	load.LoseCertificate()
	load.ChangeRoute()
}
