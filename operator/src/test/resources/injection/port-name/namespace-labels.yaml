pod-security.kubernetes.io/enforce: restricted
