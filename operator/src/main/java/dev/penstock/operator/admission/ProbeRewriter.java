package dev.penstock.operator.admission;

import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Keeps the kubelet's probes and hooks working once the sidecar intercepts their ports. */
final class ProbeRewriter {
  private static final List<String> PROBES = List.of("startup", "liveness", "readiness");
  private static final List<String> HOOKS = List.of("postStart", "preStop");
  private static final List<String> KINDS = List.of("httpGet", "tcpSocket", "grpc");

  /** A probe or hook, {@code owner}, whose action {@code kind} calls a throttled port. */
  private record KubeletCall(
      String container, String name, ObjectNode owner, String kind, int port) {
    ObjectNode action() {
      return owner.withObjectProperty(kind);
    }

    boolean isHook() {
      return HOOKS.contains(name);
    }

    boolean callsOwnPod() {
      return action().path("host").asString("").isEmpty();
    }
  }

  private final PodDraft pod;
  private final List<ThrottledPort> routes;
  private final List<KubeletCall> calls = new ArrayList<>();

  ProbeRewriter(PodDraft pod, List<ThrottledPort> routes) {
    this.pod = pod;
    this.routes = routes;
    for (ObjectNode container : pod.applications()) {
      PROBES.forEach(name -> collect(container, name, container.path(name + "Probe")));
      HOOKS.forEach(name -> collect(container, name, container.path("lifecycle").path(name)));
    }
  }

  /** For a sidecar that takes the ports' names: by number, the kubelet reaches the application. */
  void pinToNumbers() {
    calls.forEach(call -> call.action().put("port", call.port()));
  }

  /**
   * For redirected ports, where the kubelet's calls would look like any client's. Each probe moves
   * to the admin port, which runs exactly that probe, so no client gains anything by calling it.
   */
  void moveToAdminPort(ArrayNode sidecarArgs) {
    for (KubeletCall call : calls.stream().filter(KubeletCall::callsOwnPod).toList()) {
      if (call.isHook()) {
        // A hook changes things, so it is not offered on a port that is open to scrapers.
        pod.warn(
            "the %s hook of container %s passes the enforcer; list its path under exempt in policies"
                .formatted(call.name(), call.container()));
      } else {
        move(call, sidecarArgs);
      }
    }
  }

  private void collect(ObjectNode container, String name, JsonNode probeOrHook) {
    for (String kind : KINDS) {
      if (probeOrHook instanceof ObjectNode owner && owner.path(kind).isObject()) {
        int port = resolve(container, owner.path(kind).path("port"));
        if (routes.stream().anyMatch(route -> route.port() == port)) {
          var call = new KubeletCall(container.path("name").asString(""), name, owner, kind, port);
          requirePlainText(call);
          calls.add(call);
        }
      }
    }
  }

  /** As for the kubelet, a name counts only within the probe's own container. Any other gives 0. */
  private static int resolve(ObjectNode container, JsonNode port) {
    return PodDraft.items(container, "ports")
        .filter(declared -> declared.path("name").equals(port))
        .map(PortSelector::number)
        .findFirst()
        .orElseGet(() -> port.asInt(0));
  }

  private static void requirePlainText(KubeletCall call) {
    if (call.callsOwnPod() && call.action().path("scheme").asString("").equals("HTTPS")) {
      throw new AdmissionDenied(
          "container %s is probed over HTTPS on port %d, and the enforcer cannot read TLS; list"
              + " only plain HTTP ports in the annotation %s",
          call.container(), call.port(), PodAnnotations.PORTS);
    }
  }

  private static void move(KubeletCall call, ArrayNode sidecarArgs) {
    String name = call.container() + "-" + call.name();
    sidecarArgs.add("--probe=" + name + "=" + url(call));
    sidecarArgs.add("--probe-timeout=" + name + "=" + call.owner().path("timeoutSeconds").asInt(1));
    PodDraft.items(call.action(), "httpHeaders")
        .map(header -> header.path("name").asString("") + ": " + header.path("value").asString(""))
        .forEach(header -> sidecarArgs.add("--probe-header=" + name + "=" + literal(header)));
    call.owner().remove(call.kind());
    call.owner()
        .putObject("httpGet")
        .put("path", "/probes/" + name)
        .put("port", PortSelector.ADMIN);
  }

  private static String url(KubeletCall call) {
    String address = "://$(POD_IP):" + call.port();
    return switch (call.kind()) {
      case "httpGet" -> "http" + address + asPath(call.action().path("path").asString(""));
      case "grpc" -> "grpc" + address + asService(call.action().path("service").asString(""));
      default -> "tcp" + address;
    };
  }

  private static String asPath(String text) {
    return literal(text.isEmpty() || text.startsWith("/") ? text : "/" + text);
  }

  private static String asService(String name) {
    return name.isEmpty() ? "" : "/" + literal(name);
  }

  /** The kubelet expands {@code $(NAME)} in arguments, and the store's URL is such a variable. */
  private static String literal(String text) {
    return text.replace("$", "$$");
  }
}
