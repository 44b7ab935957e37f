package graph

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Conditions leave this package with no generation and no time; whoever writes them adds both.

func holds[T, R ~string](kind T, reason R, message string) metav1.Condition {
	return metav1.Condition{Type: string(kind), Status: metav1.ConditionTrue, Reason: string(reason), Message: message}
}

func fails[T, R ~string](kind T, reason R, format string, args ...any) metav1.Condition {
	return metav1.Condition{Type: string(kind), Status: metav1.ConditionFalse, Reason: string(reason), Message: fmt.Sprintf(format, args...)}
}

// condition is false if there is a fault. Otherwise its reason is its type, as in all of Gateway API.
func condition[T ~string](kind T, f *fault, message string) metav1.Condition {
	if f != nil {
		return fails(kind, f.reason, "%s", f.message)
	}
	return holds(kind, kind, message)
}

func isTrue(c metav1.Condition) bool { return c.Status == metav1.ConditionTrue }

// fault is why a condition is false.
type fault struct{ reason, message string }

func faultf[R ~string](reason R, format string, args ...any) *fault {
	return &fault{string(reason), fmt.Sprintf(format, args...)}
}

// at puts the field at fault before the message. No fault stays none.
func (f *fault) at(format string, args ...any) *fault {
	if f == nil {
		return nil
	}
	return &fault{f.reason, fmt.Sprintf(format, args...) + ": " + f.message}
}
