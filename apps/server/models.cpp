#include "server/models.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "present/present.hpp"
#include "server/http.hpp"
#include "server/process.hpp"

namespace imf::server {
namespace {

/// A model from the index is named by the id that it was requested with, and a zip by the id in its
/// metadata. Zips that share an id, such as two precisions, are named by their file names.
void give_names(std::vector<ServedModel>& models, const std::vector<std::string>& given) {
  std::vector<std::string> ids;
  ids.reserve(models.size());
  for (std::size_t i = 0; i < models.size(); ++i)
    ids.push_back(models[i].stamp.empty() ? given[i] : models[i].model.id());
  for (std::size_t i = 0; i < models.size(); ++i) {
    const bool is_unfit =
        ids[i].empty() || (std::ranges::count(ids, ids[i]) > 1 && given[i] != ids[i]);
    const std::string name = is_unfit ? std::filesystem::path(given[i]).stem().string() : ids[i];
    if (std::ranges::count(models, name, &ServedModel::name) > 0)
      throw UsageError(
          fmt::format("two models would be called '{}'; leave one out, or rename its zip", name));
    models[i].name = name;
  }
}

/// Returns a model's names, the most specific first: its served name, its key in an index, its
/// zip's usual name, and its id.
std::array<std::string, 4> spellings_of(const ServedModel& served) {
  const std::string id = served.model.id(), precision = served.model.precision();
  const std::string with_precision = id + "-" + precision;
  return {served.name, precision == "fp32" ? id : with_precision, with_precision, id};
}

}  // namespace

ServedModels::ServedModels(const Options& options) : given_(options.models), load_(options.load) {
  load_.share_batches = true;
  for (const std::string& given : given_) {
    std::string stamp = file_stamp(given);
    models_.push_back({.name = "", .model = Model(given, load_), .stamp = std::move(stamp)});
  }
  load_.progress = nullptr;
  give_names(models_, given_);
}

std::vector<ServedModel> ServedModels::all() const {
  const std::scoped_lock lock(mutex_);
  return models_;
}

ServedModel ServedModels::find(const std::optional<std::string>& name) const {
  const std::scoped_lock lock(mutex_);
  if (!name && models_.size() == 1) return models_[0];
  for (std::size_t way = 0; name && way < 4; ++way) {
    const auto is_meant = [&](const ServedModel& one) {
      return spellings_of(one).at(way) == *name;
    };
    if (std::ranges::count_if(models_, is_meant) == 1)
      return *std::ranges::find_if(models_, is_meant);
  }
  throw Refusal(
      name ? 404 : 400,
      fmt::format("{}; use one of {}", name ? "no such model" : R"(the body: needs a "model")",
                  fmt::join(names_of(models_), ", ")));
}

bool ServedModels::reload(const Log& log, const Progress& progress) {
  const std::scoped_lock alone(reloading_);
  ModelOptions load = load_;
  load.progress = progress;
  bool has_failed = false;
  for (std::size_t i = 0; i < given_.size(); ++i) {
    const ServedModel old = all()[i];
    const std::string stamp = file_stamp(given_[i]);
    if (!stamp.empty() && stamp == old.stamp) {
      log(Level::note, old.name + ": unchanged");
      continue;
    }
    try {
      const Model model(given_[i], load);
      if (stamp.empty() && model.digest() == old.model.digest()) {
        log(Level::note, old.name + ": unchanged");
        continue;
      }
      for (const std::string& warning : present::warnings_of(model, /*uses_scores=*/true))
        log(Level::warning, warning);
      std::unique_lock lock(mutex_);
      models_[i] = {old.name, model, stamp, old.reloads + 1, old.failed_reloads};
      lock.unlock();
      log(Level::note, fmt::format("{}: reloaded, as {} in {} with digest {}", old.name, model.id(),
                                   model.precision(), model.digest()));
    } catch (const std::exception& error) {
      if (progress) progress("reloading", 0, 0);  // If the load was cancelled, this throws again.
      has_failed = true;
      std::unique_lock lock(mutex_);
      ++models_[i].failed_reloads;
      lock.unlock();
      log(Level::error,
          fmt::format("{}: not reloaded, so the old model serves on: {}", old.name, error.what()));
    }
  }
  return !has_failed;
}

std::vector<std::string> names_of(const std::vector<ServedModel>& models) {
  std::vector<std::string> names(models.size());
  std::ranges::transform(models, names.begin(), &ServedModel::name);
  return names;
}

}  // namespace imf::server
