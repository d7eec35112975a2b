package dev.penstock.operator.kube;

import io.fabric8.kubernetes.client.KubernetesClientException;
import java.util.Optional;
import java.util.function.Supplier;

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

  /** Returns what a call returns, or nothing if the API server answers it with {@code status}. */
  public static <T> Optional<T> unless(int status, Supplier<T> call) {
    try {
      return Optional.ofNullable(call.get());
    } catch (KubernetesClientException e) {
      if (e.getCode() != status) {
        throw e;
      }
      return Optional.empty();
    }
  }
}
