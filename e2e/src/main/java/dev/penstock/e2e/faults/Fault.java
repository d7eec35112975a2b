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
  static List<Fault> oneByOne(SystemUnderTest system) {
    var all = new ArrayList<Fault>();
    List.of(
            Map.entry("the leading operator", system.leader),
            Map.entry("the API server", system.apiServer),
            Map.entry("etcd", system.etcd),
            Map.entry("the store", system.store),
            Map.entry("the application", system.application))
        .forEach(
            part -> {
              all.add(killed(part.getKey(), part.getValue()));
              all.add(frozen(part.getKey(), part.getValue()));
              all.add(restarted(part.getKey(), part.getValue()));
            });
    all.add(badTokens(system, restarted("the API server", system.apiServer)));
    all.add(clocksJump(system, JUMP));
    all.add(clocksJump(system, JUMP.negated()));
    all.addAll(together(system));
    return all;
  }

  /** Few steps that leave no part out. */
  static List<Fault> together(SystemUnderTest system) {
    Component[] parts = {
      system.leader, system.etcd, system.apiServer, system.store, system.application
    };
    return List.of(
        configMapDeleted(system),
        configMapRestored(system),
        clocksJump(system, JUMP).around(frozen("everything", parts)),
        badTokens(system, clocksJump(system, JUMP).around(killed("everything", parts))));
  }

  private static Fault killed(String name, Component... parts) {
    return new Fault(
        name + " is killed",
        meanwhile -> {
          List.of(parts).forEach(part -> part.signal("KILL"));
          meanwhile.run();
          List.of(parts).forEach(Component::restart);
        });
  }

  private static Fault frozen(String name, Component... parts) {
    return new Fault(
        name + " is frozen",
        meanwhile -> {
          List.of(parts).forEach(part -> part.signal("STOP"));
          meanwhile.run();
          List.of(parts).forEach(part -> part.signal("CONT"));
        });
  }

  private static Fault restarted(String name, Component part) {
    return new Fault(
        name + " is restarted",
        meanwhile -> {
          part.signal("TERM");
          part.restart();
        });
  }

  /** A token is checked only when a watch begins, hence a fault that cuts the watches. */
  private static Fault badTokens(SystemUnderTest system, Fault cuttingWatches) {
    return new Fault(
        "tokens expire, " + cuttingWatches.name,
        meanwhile -> {
          EnforcedPod observer = system.pods.getFirst();
          long before = SystemUnderTest.timesLogged(observer, REFUSED);
          system.tokens.invalidate();
          cuttingWatches.happen.accept(meanwhile);
          Local.await(
              "a token to be refused",
              () -> SystemUnderTest.timesLogged(observer, REFUSED) > before);
          system.tokens.restore();
        });
  }

  /** The operators' go one way and the enforcers' the other, and in the end both jump back. */
  private static Fault clocksJump(SystemUnderTest system, Duration operatorsAhead) {
    return new Fault(
        "the clocks jump, the operators' by %+d h".formatted(operatorsAhead.toHours()),
        meanwhile -> {
          system.operatorsClock.set(operatorsAhead);
          system.enforcersClock.jump(operatorsAhead.negated(), system.pods.getFirst().jvm());
          meanwhile.run();
          system.operatorsClock.set(Duration.ZERO);
          system.enforcersClock.jump(Duration.ZERO, system.pods.getFirst().jvm());
        });
  }

  private static Fault configMapDeleted(SystemUnderTest system) {
    return new Fault("the ConfigMap is deleted", meanwhile -> configMap(system).delete());
  }

  private static Fault configMapRestored(SystemUnderTest system) {
    Map<String, String> backup = configMap(system).require().getData();
    return new Fault(
        "the ConfigMap is restored to its first state",
        meanwhile -> {
          String data = system.client.getKubernetesSerialization().asJson(backup);
          String patch = "[{\"op\": \"replace\", \"path\": \"/data\", \"value\": " + data + "}]";
          configMap(system).patch(PatchContext.of(PatchType.JSON), patch);
        });
  }

  private static Resource<ConfigMap> configMap(SystemUnderTest system) {
    return system
        .client
        .configMaps()
        .inNamespace(SystemUnderTest.NAMESPACE)
        .withName(NamespaceConfig.CONFIG_MAP);
  }

  private Fault around(Fault inner) {
    return new Fault(
        name + ", and " + inner.name,
        meanwhile -> happen.accept(() -> inner.happen.accept(meanwhile)));
  }
}
