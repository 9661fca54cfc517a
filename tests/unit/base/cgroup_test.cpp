#include "base/cgroup.hpp"

#include <climits>

#include "helpers.hpp"
#include "system/atomic_file.hpp"

namespace imf {
namespace {

class CpuQuota : public InFolder {
 protected:
  void set(const std::string& file, const std::string& text) {
    write_file(folder_ / "the mount" / file, text + "\n");
  }

  /// The tree below `root` is mounted at "the mount".
  int quota(const std::string& groups, const std::string& root, const std::string& kind) {
    put("cgroup", groups);
    put("mountinfo", "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 20 0:26 " + root + " " +
                         folder_.string() + "/the\\040mount rw shared:4 - " + kind + "\n");
    return cpu_quota(folder_);
  }
};

TEST_F(CpuQuota, IsTheLeastOnTheOwnPathInV2) {
  const auto of = [&](const std::string& group) {
    return quota("0::" + group + "\n", "/", "cgroup2 cgroup2 rw");
  };
  set("a/cpu.max", "250000 100000");
  set("a/b/cpu.max", "max 100000");
  set("a/b/c/cpu.max", "800000 100000");
  set("a/small/cpu.max", "5000 100000");
  EXPECT_EQ(of("/a/b/c"), 3);
  EXPECT_EQ(of("/a/small"), 1);
  EXPECT_EQ(of("/"), INT_MAX);
  set("cpu.max", "200000 100000");
  EXPECT_EQ(of("/"), 2);
  EXPECT_EQ(of("/../outside"), INT_MAX);
}

TEST_F(CpuQuota, IsFoundInV1BelowTheRootOfAContainersMount) {
  const std::string groups = "5:cpuset:/other\n4:cpu,cpuacct:/docker/id/job\n0::/\n";
  for (const std::string folder : {"", "job/"}) {
    set(folder + "cpu.cfs_quota_us", "-1");
    set(folder + "cpu.cfs_period_us", "50000");
  }
  EXPECT_EQ(quota(groups, "/docker/id", "cgroup cgroup rw,cpu,cpuacct"), INT_MAX);
  set("job/cpu.cfs_quota_us", "200000");
  EXPECT_EQ(quota(groups, "/docker/id", "cgroup cgroup rw,cpu,cpuacct"), 4);
  EXPECT_EQ(quota(groups, "/docker/id", "cgroup cgroup rw,cpuset"), INT_MAX);
  EXPECT_EQ(cpu_quota(folder_ / "no proc"), INT_MAX);
}

}  // namespace
}  // namespace imf
