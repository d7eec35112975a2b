package dev.penstock.operator.admission;

import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.ServicePort;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the Services that reach an application around its sidecar. That can happen only where the
 * sidecar took over a port's name, since the port itself stays open.
 */
public final class ServiceBypasses {
  private static final Pattern TAKEN_PORT = Pattern.compile("([a-z0-9-]+)=([0-9]{1,5})");

  private ServiceBypasses() {}

  /** Which of the namespace's Services bypass this pod's enforcer and what to change, if any do. */
  public static Optional<String> of(Pod pod, Collection<Service> services) {
    Map<Integer, String> names = new HashMap<>();
    TAKEN_PORT
        .matcher(pod.getMetadata().getAnnotations().getOrDefault(PodAnnotations.TAKEN_PORTS, ""))
        .results()
        .forEach(port -> names.putIfAbsent(Integer.valueOf(port.group(2)), port.group(1)));
    if (names.isEmpty()) {
      return Optional.empty();
    }
    String found =
        services.stream()
            .filter(service -> selects(service, pod))
            .flatMap(service -> bypasses(service, names))
            .distinct()
            .sorted()
            .collect(Collectors.joining(", "));
    return found.isEmpty() ? Optional.empty() : Optional.of(found);
  }

  private static boolean selects(Service service, Pod pod) {
    Map<String, String> selector = service.getSpec().getSelector();
    return !selector.isEmpty()
        && !"ExternalName".equals(service.getSpec().getType())
        && pod.getMetadata().getLabels().entrySet().containsAll(selector.entrySet());
  }

  private static Stream<String> bypasses(Service service, Map<Integer, String> names) {
    String name = "Service " + service.getMetadata().getName();
    var ports = service.getSpec().getPorts();
    var targets =
        ports.stream()
            .filter(port -> port.getProtocol() == null || port.getProtocol().equals("TCP"))
            .map(ServiceBypasses::target);
    if ("None".equals(service.getSpec().getClusterIP())) {
      // Its clients get the pod's address, and call the port that they know.
      boolean reaches =
          ports.isEmpty()
              || targets.anyMatch(
                  port ->
                      names.containsKey(port.getIntVal()) || names.containsValue(port.getStrVal()));
      return reaches ? Stream.of(name + " (headless)") : Stream.empty();
    }
    return targets
        .map(IntOrString::getIntVal)
        .filter(names::containsKey)
        .map(port -> "%s (set targetPort %d to %s)".formatted(name, port, names.get(port)));
  }

  private static IntOrString target(ServicePort port) {
    return port.getTargetPort() == null ? new IntOrString(port.getPort()) : port.getTargetPort();
  }
}
