package dev.penstock.operator.admission;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Gives a pod its enforcer. A pure function of the pod and its namespace's labels. */
public record PodInjector(
    String image,
    String pullPolicy,
    List<String> pullSecrets,
    CaptureMode defaultCapture,
    SidecarResources resources) {

  private static final ObjectNode PARTS =
      new KubernetesSerialization()
          .unmarshal(
              requireNonNull(PodInjector.class.getResourceAsStream("pod-parts.yaml")),
              ObjectNode.class);
  private static final int IMAGE_USER = 65_532;

  /** Whether the pod was given a sidecar, or the volumes for the library. */
  public static boolean hasEnforcer(Pod pod) {
    return pod.getMetadata().getAnnotations().containsKey(PodAnnotations.INJECTED);
  }

  /** Any of such a pod's processes may be an enforcer. */
  public static boolean usesLibrary(Pod pod) {
    return "library".equals(pod.getMetadata().getAnnotations().get(PodAnnotations.INJECTED));
  }

  /**
   * The pod with its enforcer. One that has it already, such as a restored one, stays as it is.
   *
   * @throws AdmissionDenied if the pod asks for an enforcer that could not work
   */
  PodDraft apply(ObjectNode original, Map<String, String> namespaceLabels) {
    var pod = new PodDraft(original);
    if (pod.annotation(PodAnnotations.INJECTED).isPresent()
        && PodDraft.hasNamed(pod.spec(), "volumes", "penstock-policies")) {
      return pod;
    }
    String wanted = pod.label(PodAnnotations.INJECT).orElse("false");
    switch (wanted) {
      case "true" -> addSidecar(pod, namespaceLabels);
      case "library" -> prepareForLibrary(pod);
      case "false" -> {}
      default ->
          throw new AdmissionDenied(
              "the label %s is \"%s\"; write \"true\", \"library\" or \"false\"",
              PodAnnotations.INJECT, wanted);
    }
    return pod;
  }

  private void prepareForLibrary(PodDraft pod) {
    addVolumesAndStore(pod, PodDraft.items(pod.spec(), "containers").toList());
    pod.annotate(PodAnnotations.INJECTED, "library");
  }

  private void addSidecar(PodDraft pod, Map<String, String> namespaceLabels) {
    requireOwnLinuxNetwork(pod);
    List<ThrottledPort> routes = PortSelector.routesOf(pod);
    var calls = new ProbeRewriter(pod, routes);
    CaptureMode capture =
        pod.annotation(PodAnnotations.CAPTURE)
            .map(text -> CaptureMode.parse(PodAnnotations.CAPTURE, text))
            .orElse(defaultCapture);

    ObjectNode sidecar = container("sidecar", pod);
    // Otherwise the user is left to the image, or to a platform that hands out its own.
    if (pod.spec().at("/securityContext/runAsUser").asLong(-1) == 0) {
      sidecar.withObjectProperty("securityContext").put("runAsUser", IMAGE_USER);
    }
    ArrayNode args = sidecar.withArrayProperty("args");
    // To the pod's address and never to 127.0.0.1, which applications trust.
    routes.forEach(r -> args.add("--route=0.0.0.0:" + r.listen() + "=$(POD_IP):" + r.port()));
    pod.addFirst(sidecar);
    SidecarResources.raisePodResources(sidecar, pod);
    addVolumesAndStore(pod, List.of(sidecar));
    pod.addVolume(PARTS.get("tmpVolume").deepCopy());
    addPullSecrets(pod);

    if (routes.isEmpty()) {
      pod.annotate(PodAnnotations.INJECTED, "api");
    } else if (capture.redirectsIn(namespaceLabels)) {
      calls.moveToAdminPort(args);
      redirect(pod, routes);
    } else {
      calls.pinToNumbers();
      takeNames(pod, routes, sidecar);
    }
  }

  private static void requireOwnLinuxNetwork(PodDraft pod) {
    String alternative =
        "or set the label " + PodAnnotations.INJECT + " to \"library\" or \"false\"";
    if (pod.spec().path("hostNetwork").asBoolean(false)) {
      throw new AdmissionDenied(
          "with hostNetwork the enforcer would take the node's ports; remove hostNetwork, %s",
          alternative);
    }
    if (pod.spec().at("/os/name").asString("").equals("windows")) {
      throw new AdmissionDenied(
          "the enforcer runs only on Linux; run the pod there, %s", alternative);
    }
  }

  private void redirect(PodDraft pod, List<ThrottledPort> routes) {
    ObjectNode redirect = container("redirect", pod);
    routes.forEach(r -> redirect.withArrayProperty("args").add(r.port() + "=" + r.listen()));
    pod.addFirst(redirect);
    pod.annotate(PodAnnotations.INJECTED, "redirect");
    PodDraft.MESH_PROXIES.stream()
        .filter(pod::hasContainer)
        .forEach(proxy -> pod.warn(proxy + " redirects this pod's ports too; only one can win"));
  }

  private static void takeNames(PodDraft pod, List<ThrottledPort> routes, ObjectNode sidecar) {
    Map<String, Integer> taken = new LinkedHashMap<>();
    for (ThrottledPort route : routes) {
      var named = route.declarations().stream().filter(port -> port.hasNonNull("name")).toList();
      if (named.isEmpty()) {
        throw new AdmissionDenied(
            "port %d has no name for the enforcer to take over, as it must where it may not"
                + " redirect; name the container port and use that name as the Service's targetPort",
            route.port());
      }
      for (ObjectNode declaration : named) {
        String name = declaration.remove("name").asString("");
        // Even on a port that is not throttled: Services would find the name there first.
        if (PortSelector.declaredBy(pod.applications()).stream()
            .anyMatch(other -> other.path("name").asString("").equals(name))) {
          throw new AdmissionDenied("two containers have a port named %s; rename one", name);
        }
        taken.put(name, route.port());
        ArrayNode ports = sidecar.withArrayProperty("ports");
        ports.addObject().put("name", name).put("containerPort", route.listen());
      }
      // These entries stay where they are, since the kubelet maps no hostPort of an init container.
      route.declarations().stream()
          .filter(port -> port.path("hostPort").asInt(0) > 0)
          .forEach(port -> port.put("containerPort", route.listen()));
    }
    pod.annotate(PodAnnotations.INJECTED, "port-name");
    pod.annotate(
        PodAnnotations.TAKEN_PORTS,
        taken.entrySet().stream()
            .map(port -> port.getKey() + "=" + port.getValue())
            .collect(Collectors.joining(",")));
  }

  private static void addVolumesAndStore(PodDraft pod, List<ObjectNode> enforcers) {
    PARTS.get("volumes").forEach(volume -> pod.addVolume(volume.deepCopy()));
    Optional<String> storeSecret = pod.annotation(PodAnnotations.STORE_SECRET);
    if (storeSecret.isPresent() && !storeSecret.get().matches("[a-z0-9][-.a-z0-9]{0,252}")) {
      // The value is not repeated: it may well be the URL, with its password.
      throw new AdmissionDenied(
          "%s must be the name of a Secret whose url entry is the store",
          PodAnnotations.STORE_SECRET);
    }
    for (ObjectNode container : enforcers) {
      container
          .withArrayProperty("volumeMounts")
          .addAll((ArrayNode) PARTS.get("volumeMounts").deepCopy());
      storeSecret.ifPresent(secret -> addStore(container, secret));
    }
  }

  private static void addStore(ObjectNode container, String secret) {
    if (PodDraft.hasNamed(container, "env", "PENSTOCK_STORE")) {
      throw new AdmissionDenied(
          "both PENSTOCK_STORE and %s name a store; keep one", PodAnnotations.STORE_SECRET);
    }
    addFromSecret(container, "PENSTOCK_STORE", secret).put("key", "url");
    addFromSecret(container, "PENSTOCK_STORE_CA", secret)
        .put("key", "ca.crt")
        .put("optional", true);
  }

  private static ObjectNode addFromSecret(ObjectNode container, String variable, String secret) {
    ObjectNode entry = container.withArrayProperty("env").addObject().put("name", variable);
    return entry.withObject("/valueFrom/secretKeyRef").put("name", secret);
  }

  private void addPullSecrets(PodDraft pod) {
    for (String secret : pullSecrets) {
      if (!PodDraft.hasNamed(pod.spec(), "imagePullSecrets", secret)) {
        pod.spec().withArrayProperty("imagePullSecrets").addObject().put("name", secret);
      }
    }
  }

  private ObjectNode container(String part, PodDraft pod) {
    ObjectNode container = (ObjectNode) PARTS.get(part).deepCopy();
    container.put("image", image).put("imagePullPolicy", pullPolicy);
    return container.set("resources", resources.forPod(pod));
  }
}
