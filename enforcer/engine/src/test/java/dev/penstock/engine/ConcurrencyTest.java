package dev.penstock.engine;

import static dev.penstock.engine.Rig.request;
import static dev.penstock.engine.Rig.tenant;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.testkit.Project;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ConcurrencyTest {
  private static final Request ANY = request("/");

  private static String slots(String fields) {
    return "name: db, key: [{header: X-Tenant, show: true}], concurrency: {" + fields + "}";
  }

  private static Rig acmeFrontend() {
    Rig rig = new Rig();
    rig.engine.apply(List.of(Rig.read(Project.read("examples/acme-frontend.yaml"))));
    return rig;
  }

  @Test
  void boulderSpikeOf200IsServedInTwoSecondsTenAtATime() {
    Rig rig = acmeFrontend();
    List<Rig.Call> orders = rig.sendMany(200, request("/acme/new-order"), ofMillis(100));

    for (int millis = 0; millis < 2000; millis++) {
      assertThat(rig.stats("new-order").inFlight()).isEqualTo(10);
      rig.advance(1);
    }

    assertThat(orders).allMatch(Rig.Call::admitted);
    assertThat(orders).extracting(Rig.Call::waitedMillis).isSorted().endsWith(1900L);
    assertThat(rig.stats("new-order").inFlight()).isZero();
  }

  @Test
  void boulderAFullNewOrderDoesNotSlowAuthz() {
    Rig rig = acmeFrontend();
    rig.sendMany(200, request("/acme/new-order"), ofHours(1));

    assertThat(rig.sendMany(30, request("/acme/authz/1"), ofHours(1))).allMatch(Rig.Call::admitted);
    assertThat(rig.stats("database").inFlight()).as("waiters hold no slot").isEqualTo(40);
  }

  @Test
  void boulderARequestWhoseDeadlinePassesInTheQueueNeverRuns() {
    Rig rig = new Rig(slots("total: {limit: 1}"));
    rig.send(ANY, ofMillis(300));
    Rig.Call hurried = rig.send(request("/", "grpc-timeout", "300m"));
    Rig.Call patient = rig.send(ANY, ofHours(1));
    Rig.Call last = rig.send(ANY);

    rig.advance(10_000);

    assertThat(List.of(hurried, patient, last))
        .extracting(Rig.Call::status)
        .containsExactly(503, 0, 503);
    assertThat(List.of(hurried, patient, last))
        .extracting(Rig.Call::waitedMillis)
        .containsExactly(300L, 300L, 5000L);
    assertThat(hurried.ticket.refusal().grpcStatus()).isEqualTo(14);
    assertThat(hurried.ticket.refusal().headers()).containsKey("retry-after");
  }

  @Test
  void aFreedSlotGoesToTheHighestPriorityEvenIfAnotherLimitFreedItToo() {
    Rig rig = acmeFrontend();
    List<Rig.Call> orders = rig.sendMany(11, request("/acme/new-order"), ofHours(1));
    rig.sendMany(30, request("/acme/cert/1"), ofHours(1));
    Rig.Call normal = rig.send(request("/acme/cert/1"));
    Rig.Call poser = rig.send(request("/acme/authz/../cert/1"));
    Rig.Call high = rig.send(request("/acme/authz/1"));

    for (Rig.Call next : List.of(high, normal, poser, orders.get(10))) {
      assertThat(next.waiting()).isTrue();
      orders.stream().filter(order -> order.ticket.holdsSlot()).findFirst().orElseThrow().finish();
      assertThat(next.admitted()).isTrue();
    }
  }

  @Test
  void aCallerAtItsOwnLimitGets429AndOthersPassIt() {
    Rig rig =
        new Rig(
            slots("total: {limit: 3}, perKey: {limit: 1}, overrides: [{keys: [shut], limit: 0}]"));
    List<Rig.Call> greedy = rig.sendMany(3, tenant("greedy"), ofSeconds(4));

    assertThat(rig.send(tenant("other")).admitted()).isTrue();
    assertThat(rig.send(tenant("shut")).ticket.refusal().headers())
        .doesNotContainKey("retry-after");
    rig.advance(5000);
    assertThat(greedy).extracting(Rig.Call::status).containsExactly(0, 0, 429);
  }

  @Test
  void withNoQueueARequestIsRefusedAtOnce() {
    Rig rig = new Rig(slots("total: {limit: 1}, queue: {size: 0}"));
    rig.send();

    assertThat(rig.send().status()).isEqualTo(503);
  }

  @Test
  void aFullQueueShedsTheFloodsNewest() {
    Rig rig = new Rig(slots("total: {limit: 1}, queue: {size: 4}"));
    List<Rig.Call> flood = rig.sendMany(6, tenant("flood"), ofHours(1));
    assertThat(flood).extracting(Rig.Call::status).containsExactly(0, 0, 0, 0, 0, 503);

    Rig.Call quiet = rig.send(tenant("quiet"));

    assertThat(flood).extracting(Rig.Call::status).containsExactly(0, 0, 0, 0, 503, 503);
    assertThat(rig.stats("db").queued()).isEqualTo(4);
    flood.get(0).finish();
    assertThat(quiet.admitted()).isTrue();
  }

  @Test
  void aFullQueueShedsLowPriorityFirst() {
    Rig rig =
        new Rig(slots("total: {limit: 1}, queue: {size: 3}, priority: {low: [{path: /low}]}"));
    rig.send();
    Rig.Call low = rig.send(request("/low"));

    List<Rig.Call> normal = rig.sendMany(3, ANY, ofHours(1));

    assertThat(low.status()).isEqualTo(503);
    assertThat(normal).allMatch(Rig.Call::waiting);
  }

  @Test
  void whatPlainlyCannotBeServedInTimeIsRefusedAtOnce() {
    Rig rig = new Rig(slots("total: {limit: 1}, queue: {timeout: 2s}"));
    for (int i = 0; i < 3; i++) {
      rig.send(ANY, ofSeconds(1));
      rig.advance(1000);
    }

    List<Rig.Call> calls = rig.sendMany(20, tenant("flood"), ofSeconds(1));

    assertThat(calls.subList(1, 5)).allMatch(Rig.Call::waiting);
    assertThat(calls.subList(5, 20)).allMatch(Rig.Call::refused);
    assertThat(rig.send(tenant("quiet")).waiting()).isTrue();
  }

  @Test
  void oneLongStreamDoesNotMakeLaterRequestsLookHopeless() {
    Rig rig = new Rig(slots("total: {limit: 1}"));
    rig.send(ANY, ofHours(1));
    rig.clock.advance(ofHours(1));
    for (int i = 0; i < 3; i++) {
      rig.send(ANY, ofMillis(10));
      rig.advance(10);
    }

    List<Rig.Call> spike = rig.sendMany(100, ANY, ofMillis(10));
    rig.advance(1000);

    assertThat(spike).allMatch(Rig.Call::admitted);
  }

  @Test
  void aSlotIsFreedExactlyOnce() {
    Rig rig = new Rig(slots("total: {limit: 2}"));
    List<Rig.Call> calls = rig.sendMany(4, ANY, ofHours(1));

    calls.get(0).finish();
    calls.get(0).finish();
    calls.get(0).hangUp();

    assertThat(rig.stats("db").inFlight()).isEqualTo(2);
    assertThat(calls.get(3).waiting()).isTrue();
  }

  @Test
  void aShadowQueueDoesNotTakeWaitingForRefusal() {
    String limit = slots("total: {limit: 10}, queue: {timeout: 1050ms}");
    Rig enforced = new Rig(limit);
    Rig dry = new Rig(limit + ", mode: DryRun");

    enforced.sendMany(200, ANY, ofMillis(100));
    List<Rig.Call> calls = new ArrayList<>(dry.sendMany(200, ANY, ofMillis(100)));
    assertThat(calls).allMatch(call -> call.admitted() && !call.ticket.holdsSlot());
    enforced.advance(3000);
    dry.advance(3000);

    assertThat(enforced.report("db")).extracting("delayed", "refused").containsExactly(100L, 90L);
    assertThat(dry.report("db")).extracting("delayed", "wouldRefuse").containsExactly(100L, 90L);
    assertThat(dry.stats("db").inFlight()).isZero();
  }

  @Test
  void shadowsOfFinishedRequestsDoNotOutstayTheDryRun() {
    String limit = slots("total: {limit: 1}");
    Rig rig = new Rig(limit + ", mode: DryRun");
    rig.sendMany(40, ANY, ofMillis(100));
    rig.advance(150);

    rig.apply(limit);
    Rig.Call real = rig.send();
    rig.advance(50);

    assertThat(real.admitted()).isTrue();
  }
}
