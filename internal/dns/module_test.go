package dns

import (
	"testing"

	"github.com/skein-project/skein/internal/testenv"
)

func TestModule(t *testing.T) { testAdmission(t, testenv.NewCluster(t)) }
