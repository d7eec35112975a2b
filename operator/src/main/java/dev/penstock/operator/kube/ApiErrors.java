package dev.penstock.operator.kube;

import io.fabric8.kubernetes.client.KubernetesClientException;

/** Reads what went wrong in a call to the API server. */
public final class ApiErrors {
  public static final int NOT_FOUND = 404;
  public static final int CONFLICT = 409;

  private ApiErrors() {}

  /** The API server's own words if it answered, and otherwise the deepest cause. */
  public static String describe(Throwable failure) {
    if (failure instanceof KubernetesClientException e && e.getStatus() != null) {
      return String.valueOf(e.getStatus().getMessage());
    }
    return failure.getCause() == null ? failure.toString() : describe(failure.getCause());
  }

  /** Makes a call, and returns false if the API server answers it with {@code status}. */
  public static boolean succeedsUnless(int status, Runnable call) {
    try {
      call.run();
      return true;
    } catch (KubernetesClientException e) {
      if (e.getCode() != status) {
        throw e;
      }
      return false;
    }
  }
}
