package dev.penstock.e2e.faults;

import dev.penstock.e2e.harness.EnforcedPod;
import dev.penstock.e2e.harness.Local;
import dev.penstock.wire.NamespaceConfig;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Something that goes wrong.
 *
 * @param happen breaks the system, runs its argument while it is broken, and undoes the cause
 */
record Fault(String name, Consumer<Runnable> happen) {
  /** Far beyond every lease, timeout and cache, yet within a certificate's life. */
  private static final Duration JUMP = Duration.ofHours(3);

  private static final String REFUSED = "the API server answered 401";

  /** Each fault alone, and then all at once. */
  static List<Fault> oneByOne(Rig rig) {
    var all = new ArrayList<Fault>();
    List.of(
            Map.entry("the leading operator", rig.leader),
            Map.entry("the API server", rig.apiServer),
            Map.entry("etcd", rig.etcd),
            Map.entry("the store", rig.store),
            Map.entry("the application", rig.application))
        .forEach(
            part -> {
              all.add(killed(part.getKey(), part.getValue()));
              all.add(frozen(part.getKey(), part.getValue()));
              all.add(restarted(part.getKey(), part.getValue()));
            });
    all.add(badTokens(rig, restarted("the API server", rig.apiServer)));
    all.add(clocksJump(rig, JUMP));
    all.add(clocksJump(rig, JUMP.negated()));
    all.addAll(together(rig));
    return all;
  }

  /** Few steps that leave no part out. */
  static List<Fault> together(Rig rig) {
    Part[] parts = {rig.leader, rig.etcd, rig.apiServer, rig.store, rig.application};
    return List.of(
        configMapDeleted(rig),
        configMapRestored(rig),
        clocksJump(rig, JUMP).around(frozen("everything", parts)),
        badTokens(rig, clocksJump(rig, JUMP).around(killed("everything", parts))));
  }

  private static Fault killed(String name, Part... parts) {
    return new Fault(
        name + " is killed",
        meanwhile -> {
          List.of(parts).forEach(part -> part.signal("KILL"));
          meanwhile.run();
          List.of(parts).forEach(Part::restart);
        });
  }

  private static Fault frozen(String name, Part... parts) {
    return new Fault(
        name + " is frozen",
        meanwhile -> {
          List.of(parts).forEach(part -> part.signal("STOP"));
          meanwhile.run();
          List.of(parts).forEach(part -> part.signal("CONT"));
        });
  }

  private static Fault restarted(String name, Part part) {
    return new Fault(
        name + " is restarted",
        meanwhile -> {
          part.signal("TERM");
          part.restart();
        });
  }

  /** A token is checked only when a watch begins, hence a fault that cuts the watches. */
  private static Fault badTokens(Rig rig, Fault cuttingWatches) {
    return new Fault(
        "tokens expire, " + cuttingWatches.name,
        meanwhile -> {
          EnforcedPod witness = rig.pods.get(0);
          long before = Rig.timesLogged(witness, REFUSED);
          rig.tokens.spoil();
          cuttingWatches.happen.accept(meanwhile);
          Local.await("a token to be refused", () -> Rig.timesLogged(witness, REFUSED) > before);
          rig.tokens.mend();
        });
  }

  /** The operators' go one way and the enforcers' the other, and in the end both jump back. */
  private static Fault clocksJump(Rig rig, Duration operatorsAhead) {
    return new Fault(
        "the clocks jump, the operators' by %+d h".formatted(operatorsAhead.toHours()),
        meanwhile -> {
          rig.operatorsClock.set(operatorsAhead);
          rig.enforcersClock.jump(operatorsAhead.negated(), rig.pods.get(0).jvm());
          meanwhile.run();
          rig.operatorsClock.set(Duration.ZERO);
          rig.enforcersClock.jump(Duration.ZERO, rig.pods.get(0).jvm());
        });
  }

  private static Fault configMapDeleted(Rig rig) {
    return new Fault("the ConfigMap is deleted", meanwhile -> configMap(rig).delete());
  }

  private static Fault configMapRestored(Rig rig) {
    Map<String, String> backup = configMap(rig).require().getData();
    return new Fault(
        "the ConfigMap is restored to its first state",
        meanwhile -> {
          String data = rig.client.getKubernetesSerialization().asJson(backup);
          String patch = "[{\"op\": \"replace\", \"path\": \"/data\", \"value\": " + data + "}]";
          configMap(rig).patch(PatchContext.of(PatchType.JSON), patch);
        });
  }

  private static Resource<ConfigMap> configMap(Rig rig) {
    return rig.client.configMaps().inNamespace(Rig.NAMESPACE).withName(NamespaceConfig.CONFIG_MAP);
  }

  private Fault around(Fault inner) {
    return new Fault(
        name + ", and " + inner.name,
        meanwhile -> happen.accept(() -> inner.happen.accept(meanwhile)));
  }
}
