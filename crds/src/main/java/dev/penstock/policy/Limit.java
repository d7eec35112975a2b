package dev.penstock.policy;

import java.util.List;

/**
 * One entry of {@code spec.limits}.
 *
 * @param revision a digest of all that affects this limit's decisions: its own fields as written
 *     and its policy's {@code mode}, {@code exempt} and {@code trustedProxies}. Counts start again
 *     when it changes, so it must be the same in every process and every release.
 * @param mode the limit's own; see {@link Policy#modeOf}
 * @param match never empty, except for a pool: the default is {@link Match#EVERY_REQUEST}
 */
public record Limit(
    String name,
    String revision,
    Mode mode,
    List<Match> match,
    List<Match> except,
    List<KeyPart> key,
    int maxKeys,
    RefusalStyle refusal,
    Rule rule) {}
