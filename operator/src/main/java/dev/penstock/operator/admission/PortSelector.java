package dev.penstock.operator.admission;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Decides which of a pod's ports are throttled, and where the sidecar listens for each. */
final class PortSelector {
  static final int ADMIN = 7190;
  private static final int LOCAL_API = 7191;
  private static final int FIRST_LISTENER = 7200;
  private static final Pattern HTTP_NAME = Pattern.compile("(http|grpc)(-.*)?");
  private static final Pattern SEPARATOR = Pattern.compile("[,\\s]+");

  private PortSelector() {}

  static List<ObjectNode> declaredBy(List<ObjectNode> containers) {
    return containers.stream()
        .flatMap(container -> PodDraft.items(container, "ports"))
        .filter(port -> port.path("protocol").asString("TCP").equals("TCP"))
        .toList();
  }

  /** Empty for a worker that only uses the local API. */
  static List<ThrottledPort> routesOf(PodDraft pod) {
    List<ObjectNode> declared = declaredBy(pod.applications());
    Optional<String> list = pod.annotation(PodAnnotations.PORTS);
    return route(list.isPresent() ? listed(list.get(), declared) : byName(pod), declared);
  }

  static int number(JsonNode declaration) {
    return declaration.path("containerPort").asInt(0);
  }

  /** A mesh's proxy is left out: Istio names the port of its metrics http-envoy-prom. */
  private static List<Integer> byName(PodDraft pod) {
    List<ObjectNode> own =
        pod.applications().stream()
            .filter(
                container -> !PodDraft.MESH_PROXIES.contains(container.path("name").asString("")))
            .toList();
    List<Integer> found =
        declaredBy(own).stream()
            .filter(port -> HTTP_NAME.matcher(port.path("name").asString("")).matches())
            .map(PortSelector::number)
            .distinct()
            .toList();
    if (found.isEmpty()) {
      throw new AdmissionDenied(
          "no port to throttle: name a container port http, grpc, http-* or grpc-*, or list ports"
              + " in the annotation %s (\"none\" for a worker that only uses the local API)",
          PodAnnotations.PORTS);
    }
    return found;
  }

  private static List<Integer> listed(String annotation, List<ObjectNode> declared) {
    if (annotation.equals("none")) {
      return List.of();
    }
    var entries = SEPARATOR.splitAsStream(annotation).filter(entry -> !entry.isEmpty()).toList();
    if (entries.isEmpty()) {
      throw new AdmissionDenied(
          "%s is empty; list port names or numbers, or write none", PodAnnotations.PORTS);
    }
    return entries.stream().map(entry -> resolve(entry, declared)).distinct().toList();
  }

  private static int resolve(String entry, List<ObjectNode> declared) {
    if (entry.matches("[1-9][0-9]{0,4}") && Integer.parseInt(entry) <= 65_535) {
      return Integer.parseInt(entry);
    }
    return declared.stream()
        .filter(port -> port.path("name").asString("").equals(entry))
        .map(PortSelector::number)
        .findFirst()
        .orElseThrow(
            () ->
                new AdmissionDenied(
                    "%s lists \"%s\", which is neither a port number nor the name of one of the"
                        + " pod's TCP ports",
                    PodAnnotations.PORTS, entry));
  }

  private static List<ThrottledPort> route(List<Integer> throttled, List<ObjectNode> declared) {
    Set<Integer> inUse = new HashSet<>(throttled);
    declared.forEach(port -> inUse.add(number(port)));
    for (int own : List.of(ADMIN, LOCAL_API)) {
      if (inUse.contains(own)) {
        throw new AdmissionDenied(
            "port %d is the enforcer's; move the application to another", own);
      }
    }
    List<ThrottledPort> routes = new ArrayList<>();
    int listen = FIRST_LISTENER;
    for (int port : throttled) {
      while (!inUse.add(listen)) {
        listen++;
      }
      routes.add(
          new ThrottledPort(
              port, listen, declared.stream().filter(d -> number(d) == port).toList()));
    }
    return routes;
  }
}
