package dev.penstock.engine.cost;

import dev.penstock.engine.limit.CompiledLimit;
import dev.penstock.engine.limit.EngineContext;
import org.jspecify.annotations.Nullable;

/**
 * What a late charge needs of a {@link BudgetCharge} whose request has ended. It holds nothing of
 * the key but hashes.
 *
 * @param next the receipt of the same request's next budget
 */
public record ChargeReceipt(
    EngineContext context,
    CompiledLimit limit,
    long fingerprint,
    long digest,
    long deposit,
    int carry,
    boolean muted,
    boolean additionalKey,
    byte tier,
    @Nullable ChargeReceipt next) {}
