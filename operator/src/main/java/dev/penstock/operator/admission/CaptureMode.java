package dev.penstock.operator.admission;

import java.util.Map;

/** How a pod's incoming traffic comes to pass its sidecar. */
enum CaptureMode {
  /** An init container redirects the ports. Nothing gets around it, but it needs NET_ADMIN. */
  REDIRECT,
  /** The sidecar takes over the ports' names, which Services then resolve to it. */
  PORT_NAME,
  /** {@link #REDIRECT} wherever the namespace's Pod Security level allows it. */
  AUTO;

  /** {@code source} is the annotation or flag to name in an error. */
  static CaptureMode parse(String source, String text) {
    return switch (text) {
      case "redirect" -> REDIRECT;
      case "port-name" -> PORT_NAME;
      case "auto" -> AUTO;
      default ->
          throw new AdmissionDenied(
              "%s is \"%s\"; write redirect, port-name or auto", source, text);
    };
  }

  boolean redirectsIn(Map<String, String> namespaceLabels) {
    String level = namespaceLabels.getOrDefault("pod-security.kubernetes.io/enforce", "privileged");
    return this == REDIRECT || (this == AUTO && level.equals("privileged"));
  }
}
