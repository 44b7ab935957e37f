package attach

import (
	"context"
	"fmt"

	"github.com/go-logr/logr"
)

// nriLogger passes on the NRI library's messages, which would otherwise go to stderr in a format of their own.
type nriLogger struct{ logr.Logger }

func (l nriLogger) Debugf(_ context.Context, format string, args ...any) {
	l.V(2).Info(fmt.Sprintf(format, args...))
}

func (l nriLogger) Infof(_ context.Context, format string, args ...any) {
	l.Info(fmt.Sprintf(format, args...))
}

func (l nriLogger) Warnf(_ context.Context, format string, args ...any) {
	l.Info(fmt.Sprintf(format, args...))
}

func (l nriLogger) Errorf(_ context.Context, format string, args ...any) {
	l.Error(nil, fmt.Sprintf(format, args...))
}
