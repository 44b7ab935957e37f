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

func isTrue(c metav1.Condition) bool { return c.Status == metav1.ConditionTrue }
