// How a GPU's steps are grouped: into phases, whose steps run at once, and those into launches.
#pragma once

#include <span>

#include "ir/program.h"

namespace ingot {

/// For each step, the first and the last of its phase. A loop's or branch's own steps are phases of their own.
std::vector<Interval> phases_of(const std::vector<Step>& steps);
/// The first and last step of each launch. The GPU runs loops and branches itself, so no launch ends inside one.
std::vector<Interval> launches_of(const std::vector<Step>& steps);

/// Whether a step's threads may raise the flag for a subscript that is out of range.
bool checks_subscripts(const Step& step);
/// Whether a step is the user's own kernel, or a function that is given the stream.
bool needs_host(const Step& step);
/// Whether one more launch must follow to write the status: it is not known until every thread that checks subscripts
/// ends.
bool needs_last_report(const Program& program);
/// In one call.
int64_t launch_count(const Program& program);

/// The first of the steps that each thread does in turn with this one.
int64_t leader_of(const std::vector<Step>& steps, int64_t step);
/// How many blocks a phase has work for.
IndexExpr blocks_of(std::span<const Step> phase);
/// Whether a cluster's few blocks would do a phase no later than a launch of its own.
bool suits_a_cluster(std::span<const Step> phase);

/// The end of the arena holds what launches tell later ones, in words of 8 bytes: whether a subscript was out of range,
/// then each launch's status, then each symbol's value.
int64_t control_words(const Program& program);

}  // namespace ingot
