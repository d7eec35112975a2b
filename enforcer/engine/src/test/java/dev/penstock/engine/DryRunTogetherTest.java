package dev.penstock.engine;

import static dev.penstock.engine.EngineFixture.policy;
import static dev.penstock.engine.EngineFixture.tenant;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** The dry-run limits of one policy count what enforcing them all would refuse. */
class DryRunTogetherTest {
  private static final String EACH =
      "name: each, key: [{header: X-Tenant}], rate: {scope: Pod, perKey: {limit: 5, per: 1h}}";
  private static final String ALL = "name: all, rate: {scope: Pod, total: {limit: 30, per: 1h}}";

  @Property(tries = 50, seed = "20")
  void countsEqualThoseOfEnforce(@ForAll long seed) {
    String[] limits = {
      "name: each, key: [{header: X-Tenant}], rate: {scope: Pod, perKey: {limit: 5, per: 1s}}",
      "name: all, rate: {scope: Pod, total: {limit: 12, per: 1s}}",
      "name: own, key: [{header: X-Tenant}], concurrency: {perKey: {limit: 2}, queue: {size: 0}}",
      "name: shared, concurrency: {total: {limit: 4}, queue: {size: 0}}"
    };
    EngineFixture enforced = new EngineFixture(limits);
    EngineFixture dry = new EngineFixture();
    dry.applyWith("mode: DryRun", limits);

    Random random = new Random(seed);
    for (int i = 0; i < 300; i++) {
      Request request = tenant("t" + random.nextInt(1 + random.nextInt(5)));
      Duration work = Duration.ofMillis(random.nextInt(600));
      int pause = random.nextInt(80);
      for (EngineFixture fixture : List.of(enforced, dry)) {
        fixture.send(request, work);
        fixture.advance(pause);
      }
    }

    for (String limit : List.of("each", "all", "own", "shared")) {
      assertThat(dry.report(limit).wouldRefuse())
          .as(limit)
          .isEqualTo(enforced.report(limit).refused());
    }
  }

  @Test
  void aRequestThatWouldTimeOutInAQueueGivesItsTokenBack() {
    EngineFixture dry = new EngineFixture();
    dry.applyWith(
        "mode: DryRun", ALL, "name: slot, concurrency: {total: {limit: 1}, queue: {timeout: 1s}}");
    dry.sendMany(30, tenant("a"), Duration.ofSeconds(2));
    dry.advance(3000);

    dry.admitted(29, tenant("a"));

    assertThat(dry.report("slot").wouldRefuse()).isEqualTo(29);
    assertThat(dry.report("all").wouldRefuse()).isZero();
  }

  @Test
  void policiesStayIndependent() {
    EngineFixture dry = new EngineFixture();
    dry.engine.apply(List.of(policy("a", "mode: DryRun", ALL), policy("b", "mode: DryRun", EACH)));

    dry.admitted(100, tenant("a"));

    assertThat(dry.report("all").wouldRefuse()).isEqualTo(70);
  }
}
