package dev.penstock.engine;

import static dev.penstock.engine.EngineFixture.request;
import static dev.penstock.engine.EngineFixture.tenant;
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

  private static EngineFixture acmeFrontend() {
    EngineFixture fixture = new EngineFixture();
    fixture.engine.apply(List.of(EngineFixture.read(Project.read("examples/acme-frontend.yaml"))));
    return fixture;
  }

  @Test
  void boulderSpikeOf200IsServedInTwoSecondsTenAtATime() {
    EngineFixture fixture = acmeFrontend();
    List<EngineFixture.Call> orders =
        fixture.sendMany(200, request("/acme/new-order"), ofMillis(100));

    for (int millis = 0; millis < 2000; millis++) {
      assertThat(fixture.stats("new-order").inFlight()).isEqualTo(10);
      fixture.advance(1);
    }

    assertThat(orders).allMatch(EngineFixture.Call::admitted);
    assertThat(orders).extracting(EngineFixture.Call::waitedMillis).isSorted().endsWith(1900L);
    assertThat(fixture.stats("new-order").inFlight()).isZero();
  }

  @Test
  void boulderAFullNewOrderDoesNotSlowAuthz() {
    EngineFixture fixture = acmeFrontend();
    fixture.sendMany(200, request("/acme/new-order"), ofHours(1));

    assertThat(fixture.sendMany(30, request("/acme/authz/1"), ofHours(1)))
        .allMatch(EngineFixture.Call::admitted);
    assertThat(fixture.stats("database").inFlight()).as("waiters hold no slot").isEqualTo(40);
  }

  @Test
  void boulderARequestWhoseDeadlinePassesInTheQueueNeverRuns() {
    EngineFixture fixture = new EngineFixture(slots("total: {limit: 1}"));
    fixture.send(ANY, ofMillis(300));
    EngineFixture.Call hurried = fixture.send(request("/", "grpc-timeout", "300m"));
    EngineFixture.Call patient = fixture.send(ANY, ofHours(1));
    EngineFixture.Call last = fixture.send(ANY);

    fixture.advance(10_000);

    assertThat(List.of(hurried, patient, last))
        .extracting(EngineFixture.Call::status)
        .containsExactly(503, 0, 503);
    assertThat(List.of(hurried, patient, last))
        .extracting(EngineFixture.Call::waitedMillis)
        .containsExactly(300L, 300L, 5000L);
    assertThat(hurried.ticket.refusal().grpcStatus()).isEqualTo(14);
    assertThat(hurried.ticket.refusal().headers()).containsKey("retry-after");
  }

  @Test
  void aFreedSlotGoesToTheHighestPriorityEvenIfAnotherLimitFreedItToo() {
    EngineFixture fixture = acmeFrontend();
    List<EngineFixture.Call> orders = fixture.sendMany(11, request("/acme/new-order"), ofHours(1));
    fixture.sendMany(30, request("/acme/cert/1"), ofHours(1));
    EngineFixture.Call normal = fixture.send(request("/acme/cert/1"));
    EngineFixture.Call poser = fixture.send(request("/acme/authz/../cert/1"));
    EngineFixture.Call high = fixture.send(request("/acme/authz/1"));

    for (EngineFixture.Call next : List.of(high, normal, poser, orders.get(10))) {
      assertThat(next.waiting()).isTrue();
      orders.stream().filter(order -> order.ticket.holdsSlot()).findFirst().orElseThrow().finish();
      assertThat(next.admitted()).isTrue();
    }
  }

  @Test
  void aCallerAtItsOwnLimitGets429AndOthersPassIt() {
    EngineFixture fixture =
        new EngineFixture(
            slots("total: {limit: 3}, perKey: {limit: 1}, overrides: [{keys: [shut], limit: 0}]"));
    List<EngineFixture.Call> greedy = fixture.sendMany(3, tenant("greedy"), ofSeconds(4));

    assertThat(fixture.send(tenant("other")).admitted()).isTrue();
    assertThat(fixture.send(tenant("shut")).ticket.refusal().headers())
        .doesNotContainKey("retry-after");
    fixture.advance(5000);
    assertThat(greedy).extracting(EngineFixture.Call::status).containsExactly(0, 0, 429);
  }

  @Test
  void withNoQueueARequestIsRefusedAtOnce() {
    EngineFixture fixture = new EngineFixture(slots("total: {limit: 1}, queue: {size: 0}"));
    fixture.send();

    assertThat(fixture.send().status()).isEqualTo(503);
  }

  @Test
  void aFullQueueShedsTheFloodsNewest() {
    EngineFixture fixture = new EngineFixture(slots("total: {limit: 1}, queue: {size: 4}"));
    List<EngineFixture.Call> flood = fixture.sendMany(6, tenant("flood"), ofHours(1));
    assertThat(flood).extracting(EngineFixture.Call::status).containsExactly(0, 0, 0, 0, 0, 503);

    EngineFixture.Call quiet = fixture.send(tenant("quiet"));

    assertThat(flood).extracting(EngineFixture.Call::status).containsExactly(0, 0, 0, 0, 503, 503);
    assertThat(fixture.stats("db").queued()).isEqualTo(4);
    flood.get(0).finish();
    assertThat(quiet.admitted()).isTrue();
  }

  @Test
  void aFullQueueShedsLowPriorityFirst() {
    EngineFixture fixture =
        new EngineFixture(
            slots("total: {limit: 1}, queue: {size: 3}, priority: {low: [{path: /low}]}"));
    fixture.send();
    EngineFixture.Call low = fixture.send(request("/low"));

    List<EngineFixture.Call> normal = fixture.sendMany(3, ANY, ofHours(1));

    assertThat(low.status()).isEqualTo(503);
    assertThat(normal).allMatch(EngineFixture.Call::waiting);
  }

  @Test
  void whatPlainlyCannotBeServedInTimeIsRefusedAtOnce() {
    EngineFixture fixture = new EngineFixture(slots("total: {limit: 1}, queue: {timeout: 2s}"));
    for (int i = 0; i < 3; i++) {
      fixture.send(ANY, ofSeconds(1));
      fixture.advance(1000);
    }

    List<EngineFixture.Call> calls = fixture.sendMany(20, tenant("flood"), ofSeconds(1));

    assertThat(calls.subList(1, 5)).allMatch(EngineFixture.Call::waiting);
    assertThat(calls.subList(5, 20)).allMatch(EngineFixture.Call::refused);
    assertThat(fixture.send(tenant("quiet")).waiting()).isTrue();
  }

  @Test
  void oneLongStreamDoesNotMakeLaterRequestsLookHopeless() {
    EngineFixture fixture = new EngineFixture(slots("total: {limit: 1}"));
    fixture.send(ANY, ofHours(1));
    fixture.clock.advance(ofHours(1));
    for (int i = 0; i < 3; i++) {
      fixture.send(ANY, ofMillis(10));
      fixture.advance(10);
    }

    List<EngineFixture.Call> spike = fixture.sendMany(100, ANY, ofMillis(10));
    fixture.advance(1000);

    assertThat(spike).allMatch(EngineFixture.Call::admitted);
  }

  @Test
  void aSlotIsFreedExactlyOnce() {
    EngineFixture fixture = new EngineFixture(slots("total: {limit: 2}"));
    List<EngineFixture.Call> calls = fixture.sendMany(4, ANY, ofHours(1));

    calls.get(0).finish();
    calls.get(0).finish();
    calls.get(0).hangUp();

    assertThat(fixture.stats("db").inFlight()).isEqualTo(2);
    assertThat(calls.get(3).waiting()).isTrue();
  }

  @Test
  void aShadowQueueDoesNotTakeWaitingForRefusal() {
    String limit = slots("total: {limit: 10}, queue: {timeout: 1050ms}");
    EngineFixture enforced = new EngineFixture(limit);
    EngineFixture dry = new EngineFixture(limit + ", mode: DryRun");

    enforced.sendMany(200, ANY, ofMillis(100));
    List<EngineFixture.Call> calls = new ArrayList<>(dry.sendMany(200, ANY, ofMillis(100)));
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
    EngineFixture fixture = new EngineFixture(limit + ", mode: DryRun");
    fixture.sendMany(40, ANY, ofMillis(100));
    fixture.advance(150);

    fixture.apply(limit);
    EngineFixture.Call real = fixture.send();
    fixture.advance(50);

    assertThat(real.admitted()).isTrue();
  }
}
