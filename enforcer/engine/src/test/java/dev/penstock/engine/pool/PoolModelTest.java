package dev.penstock.engine.pool;

import static org.assertj.core.api.Assertions.assertThat;

import dev.penstock.engine.pool.PoolAnswer.Usage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds the ledger to a model that follows the manual's words and recounts at every step. */
class PoolModelTest {
  private static final int POOLS = 4;

  private record Rules(int within, int maxItems, int maxSize, int resumeAt) {}

  private record Key(int pool, String id) {}

  private record Item(int size, long endsAtSecond) {}

  private final Map<Key, Item> items = new HashMap<>();
  private final Set<Integer> paused = new HashSet<>();
  private final List<Rules> rules = new ArrayList<>();
  private Random random;
  private LedgerFixture fixture;
  private long second;

  static LongStream seeds() {
    return LongStream.range(0, 40);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void agreesWithTheModel(long seed) {
    random = new Random(seed);
    fixture = LedgerFixture.of(inventRules());
    for (int step = 0; step < 400; step++) {
      act();
      pauseAndResume();
      for (int pool = 0; pool < POOLS; pool++) {
        boolean closed = chain(pool).stream().anyMatch(paused::contains);
        assertThat(fixture.usage("p" + pool)).isEqualTo(new Usage(closed, count(pool), size(pool)));
      }
      assertThat(fixture.stored).hasSameSizeAs(items);
    }
  }

  private void act() {
    var key = new Key(random.nextInt(POOLS), "id" + random.nextInt(5));
    String pool = "p" + key.pool();
    int size = random.nextInt(45);
    int dice = random.nextInt(100);
    if (dice < 40) {
      assertThat(fixture.put(pool, key.id(), size)).isEqualTo(put(key, size, Long.MAX_VALUE));
    } else if (dice < 50) {
      assertThat(fixture.put(pool, key.id(), size, Duration.ofSeconds(3)))
          .isEqualTo(put(key, size, second + 3));
    } else if (dice < 53) {
      assertThat(fixture.force(pool, key.id(), size)).isEqualTo(store(key, size, Long.MAX_VALUE));
    } else if (dice < 88) {
      assertThat(fixture.delete(pool, key.id())).isEqualTo(204);
      items.remove(key);
    } else if (dice < 95) {
      fixture.clock.advance(Duration.ofSeconds(1));
      second++;
      items.values().removeIf(item -> item.endsAtSecond() <= second);
    } else if (dice < 98) {
      fixture.restart();
    } else {
      fixture.apply(LedgerFixture.policy("", inventRules()));
    }
  }

  private String[] inventRules() {
    rules.clear();
    String[] limits = new String[POOLS];
    for (int pool = 0; pool < POOLS; pool++) {
      var rule =
          new Rules(
              random.nextInt(pool + 1) - 1,
              1 + random.nextInt(8),
              30 + random.nextInt(120),
              25 * random.nextInt(5));
      rules.add(rule);
      String within = rule.within() < 0 ? "" : "within: p" + rule.within() + ",";
      limits[pool] =
          "name: p%d, pool: {%s maxItems: %d, maxSize: %d, resumeAt: %d%%}"
              .formatted(pool, within, rule.maxItems(), rule.maxSize(), rule.resumeAt());
    }
    return limits;
  }

  private int put(Key key, int size, long endsAtSecond) {
    Item old = items.get(key);
    if (old != null && size <= old.size()) {
      return store(key, size, endsAtSecond);
    }
    if (chain(key.pool()).stream().anyMatch(pool -> size > rules.get(pool).maxSize())) {
      return 422;
    }
    boolean refused = false;
    for (int pool : chain(key.pool())) {
      Rules rule = rules.get(pool);
      boolean noRoom =
          old == null
              ? count(pool) + 1 > rule.maxItems() || size(pool) + size > rule.maxSize()
              : size(pool) - old.size() + size > rule.maxSize();
      refused |= noRoom || (old == null && paused.contains(pool));
      if (noRoom && aboveResumeAt(pool)) {
        paused.add(pool);
      }
    }
    return refused ? 503 : store(key, size, endsAtSecond);
  }

  private int store(Key key, int size, long endsAtSecond) {
    return items.put(key, new Item(size, endsAtSecond)) == null ? 201 : 200;
  }

  private void pauseAndResume() {
    for (int pool = 0; pool < POOLS; pool++) {
      Rules rule = rules.get(pool);
      if (!aboveResumeAt(pool)) {
        paused.remove(pool);
      } else if (count(pool) >= rule.maxItems() || size(pool) >= rule.maxSize()) {
        paused.add(pool);
      }
    }
  }

  private boolean aboveResumeAt(int pool) {
    Rules rule = rules.get(pool);
    return count(pool) * 100 > (long) rule.maxItems() * rule.resumeAt()
        || size(pool) * 100 > (long) rule.maxSize() * rule.resumeAt();
  }

  private List<Integer> chain(int pool) {
    List<Integer> chain = new ArrayList<>();
    for (int above = pool; above >= 0; above = rules.get(above).within()) {
      chain.add(above);
    }
    return chain;
  }

  private LongStream sizesIn(int pool) {
    return items.entrySet().stream()
        .filter(entry -> chain(entry.getKey().pool()).contains(pool))
        .mapToLong(entry -> entry.getValue().size());
  }

  private long count(int pool) {
    return sizesIn(pool).count();
  }

  private long size(int pool) {
    return sizesIn(pool).sum();
  }
}
