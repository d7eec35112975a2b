package dev.penstock.operator.admission;

/** The label and the annotations that configure injection and record its result. */
final class PodAnnotations {
  static final String PREFIX = "penstock.dev/";

  /** The one label; all else is an annotation. */
  static final String INJECT = PREFIX + "inject";

  static final String PORTS = PREFIX + "ports";
  static final String CAPTURE = PREFIX + "capture";
  static final String STORE_SECRET = PREFIX + "store-secret";

  /** Written by injection: {@code redirect}, {@code port-name}, {@code api} or {@code library}. */
  static final String INJECTED = PREFIX + "injected";

  /** Written by injection: the names that the sidecar took, as {@code http=8080,grpc=9000}. */
  static final String TAKEN_PORTS = PREFIX + "taken-ports";

  private PodAnnotations() {}
}
